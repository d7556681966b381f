// Finds the allocations that the program never frees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LEAKS_LEAKCHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LEAKS_LEAKCHECK_H

#include "host/Core/ProcessState.h"

namespace cudasan {

class LeakCheck {
public:
  explicit LeakCheck(ProcessState &Process) : Process(Process) {}

  /// What a call that we did not see has freed is no leak. Only a live context
  /// can tell, so call this before one ends.
  void forgetUnseenFrees();
  void contextEnded(ContextId Id);
  /// A program that goes on after a reset has used that to free its memory.
  void contextOpened() { Leaked.clear(); }
  /// Stream-ordered memory outlasts a reset, and may be freed after it.
  void freed(uint64_t Address) { Leaked.erase(Address); }

  /// One report for each stack that has live allocations, the largest first.
  void report();

private:
  ProcessState &Process;
  /// The size and the allocating call of each, by address.
  std::map<uint64_t, std::pair<uint64_t, const HostCall *>> Leaked;
};

} // namespace cudasan

#endif
