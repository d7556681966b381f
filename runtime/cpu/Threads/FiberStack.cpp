// The one stack on which a host thread runs all its fibers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FiberStack.h"

// Boost's fiber class would hide the context, which is where a stack ends.
#include <boost/context/detail/fcontext.hpp>
#include <cstring>

using namespace boost::context::detail;

namespace cudasan::cpu {

void FiberStack::enter(void *Context) {
  const transfer_t Left = jump_fcontext(Context, this);
  Scheduler = nullptr;
  if (auto *Into = static_cast<SavedFiber *>(Left.data))
    Into->assign(static_cast<char *>(Left.fctx), Memory.end());
}

void FiberStack::start(Body Run, void *Argument) {
  Starting = Run;
  StartingArgument = Argument;
  enter(make_fcontext(Memory.end(), Memory.size(), [](transfer_t From) {
    auto &Self = *static_cast<FiberStack *>(From.data);
    Self.Scheduler = From.fctx;
    Self.Starting(Self.StartingArgument);
    Self.leave();
  }));
}

void FiberStack::resume(const SavedFiber &Fiber) {
  enter(std::memcpy(Memory.end() - Fiber.size(), Fiber.data(), Fiber.size()));
}

void FiberStack::suspend(SavedFiber &Into) {
  Scheduler = jump_fcontext(Scheduler, &Into).fctx;
}

void FiberStack::leave() {
  jump_fcontext(Scheduler, nullptr);
  __builtin_unreachable();
}

} // namespace cudasan::cpu
