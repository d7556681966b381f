// The runtime's answers to allocations and frees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Diagnosis.h"
#include "Runtime.h"

namespace cudasan {

void Runtime::flushForUnseenLaunches() {
  if (HasExposedKernels)
    Memory.flushShadows();
}

void Runtime::allocated(const HostCall &Call, uint64_t Begin, uint64_t Size,
                        MemoryKind Kind) {
  const Lock Held = lockWithPlatform();
  // Every shadow is written to, and a dead one's memory may be the program's.
  dropDeadContexts();
  if (const Context *Owner = currentContext())
    Memory.add({Begin, Size, Kind, Owner->Id, Calls.intern(Call), nullptr,
                Owner->Gpu->allocationId(Begin)});
  flushForUnseenLaunches();
}

void Runtime::allocatedWithoutPadding(uint64_t Begin, uint64_t Size) {
  const Lock Held(Mutex);
  ++Stats.UnpaddedAllocations;
  Memory.forget(Begin, Begin + Size);
}

/// Done stands for a good free of a known allocation.
FreeOutcome Runtime::judgeFree(const HostCall &Call, uint64_t Address,
                               FreeFamily Family) {
  if (IsForkedChild)
    return FreeOutcome::Forward;
  // A destructor's late free must not make the other allocations look freed.
  if (!IsShuttingDown)
    dropDeadContexts();
  reportFaults();
  Memory.forgetIfReplaced(Address);
  const Allocation *A = Memory.allocations().containing(Address);
  if (!A)
    return FreeOutcome::Forward;
  if (A->Begin == Address && !A->FreedBy &&
      (A->Kind == MemoryKind::Pinned) == (Family == FreeFamily::Host))
    return FreeOutcome::Done;
  // CUDA refuses the others itself, and sets the last error.
  if (!A->FreedBy)
    return FreeOutcome::Forward;
  Output.report(diagnoseBadFree(Call, Address, A));
  return FreeOutcome::Refused;
}

FreeOutcome Runtime::freeing(const HostCall &Call, uint64_t Address,
                             FreeFamily Family) {
  Lock Held(Mutex);
  const FreeOutcome Outcome = judgeFree(Call, Address, Family);
  if (Outcome != FreeOutcome::Done)
    return Outcome;

  const ContextId Owner = Memory.allocations().containing(Address)->Owner;
  const uint64_t Latest = LatestLaunch;
  if (!Memory.retire(Address, Calls.intern(Call), Held)) {
    // A fault is the likely cause, and its report needs the allocation.
    reportFaults();
    Memory.forget(Address, Address + 1);
    return FreeOutcome::Forward;
  }
  reportFaults(Moment::AfterWait);
  if (const auto Waited = Contexts.find(Owner); Waited != Contexts.end())
    Waited->second.Launches.completed(Latest, std::nullopt);
  flushForUnseenLaunches();
  return FreeOutcome::Done;
}

FreeOutcome Runtime::freeingUnheld(const HostCall &Call, uint64_t Address,
                                   FreeFamily Family) {
  const Lock Held(Mutex);
  const FreeOutcome Outcome = judgeFree(Call, Address, Family);
  if (Outcome != FreeOutcome::Done)
    return Outcome;
  Memory.forget(Address, Address + 1);
  return FreeOutcome::Forward;
}

void Runtime::freeRejected(const HostCall &Call, uint64_t Address) {
  const Lock Held(Mutex);
  Output.report(
      diagnoseBadFree(Call, Address, Memory.allocations().containing(Address)));
}

void Runtime::memoryRanShort() {
  Lock Held(Mutex);
  if (!IsForkedChild)
    Memory.emptyQuarantine(Held);
}

void Runtime::peerAccessEnabled() {
  const Lock Held(Mutex);
  Memory.peersEnabled();
}

} // namespace cudasan
