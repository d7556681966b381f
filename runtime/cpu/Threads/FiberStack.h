// The one stack on which a host thread runs all its fibers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_THREADS_FIBERSTACK_H
#define CUDASAN_RUNTIME_CPU_THREADS_FIBERSTACK_H

#include "GuardedMemory.h"

#include <vector>

namespace cudasan::cpu {

/// The live part of a waiting fiber's stack.
using SavedFiber = std::vector<char>;

/// A fiber that waits is copied off the stack. That is sound because no CUDA
/// thread may touch another's locals. It takes a few hundred bytes for each
/// thread, where stacks of their own would take pages, and guard pages more
/// mappings than Linux allows.
class FiberStack {
public:
  using Body = void (*)(void *Argument);

  // These return when the fiber next suspends or leaves.
  void start(Body Run, void *Argument);
  void resume(const SavedFiber &Fiber);

  // These are for the fiber.
  void suspend(SavedFiber &Into);
  [[noreturn]] void leave();

  const GuardedMemory &memory() const { return Memory; }
  bool isInFiber() const { return Scheduler != nullptr; }

private:
  void enter(void *Context);

  GuardedMemory Memory{16 << 20};
  void *Scheduler = nullptr;
  Body Starting = nullptr;
  void *StartingArgument = nullptr;
};

} // namespace cudasan::cpu

#endif
