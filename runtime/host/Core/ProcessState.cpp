// All that the checks know of the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProcessState.h"
#include "host/Support/UncheckedLibraries.h"

namespace cudasan {

bool ProcessState::mayMissCalls() const {
  return !SeesWholeProcess && hasUncheckedCudaLibrary();
}

bool ProcessState::seesAllOrder() {
  if (Options.CheckStreamOrder != 1)
    return Options.CheckStreamOrder;
  IsOrderHidden = IsOrderHidden || mayMissCalls();
  return !IsOrderHidden;
}

bool ProcessState::mayAccuseOfDisorder() {
  const bool Sees = seesAllOrder();
  Stats.UnjudgedOrders += !Sees && Options.CheckStreamOrder;
  return Sees;
}

bool ProcessState::hasFailedContext() const {
  return std::any_of(Contexts.begin(), Contexts.end(), [](const auto &Each) {
    return Each.second.Gpu->isAlive() && Each.second.Gpu->hasFailed();
  });
}

void ProcessState::forgetIfReplaced(uint64_t Address, const HostCall *Free) {
  const Allocation *A = Objects.allocations().containing(Address);
  if (A && A->Now == State::HandedBack)
    return Objects.forget(*A);
  // The driver knows a graph's memory only while a launch has it allocated.
  if (!A || !A->isLive() || A->From == Source::Graph ||
      Contexts.at(A->Owner).Gpu->allocationId(A->Begin) == A->DriverId)
    return;
  // It knows no memory at all once CUDA has shut down, as when another thread
  // calls exit() during a launch. The program has not freed that memory.
  if (std::none_of(Contexts.begin(), Contexts.end(),
                   [](const auto &Each) { return Each.second.Gpu->isAlive(); }))
    return;
  Freed.remember(*A);
  Objects.change(*A, State::Gone,
                 Free ? Free : Calls.intern({"unchecked code", {}}));
  Objects.flush();
}

} // namespace cudasan
