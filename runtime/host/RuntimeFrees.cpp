// The runtime's handling of frees, good and bad.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Diagnosis.h"
#include "Runtime.h"

namespace cudasan {

void Runtime::reportBadFree(const HostCall &Call, uint64_t Address) {
  const Allocation *Near = Memory.allocations().containing(Address);
  if (BadFrees.insert(Calls.intern(Call)).second)
    reportOnce(diagnoseBadFree(Call, Address,
                               Near ? Near : Memory.rememberedAt(Address)));
}

/// Done stands for a good free of an allocation that is ours to end.
FreeOutcome Runtime::judgeFree(const HostCall &Call, uint64_t Address,
                               FreeFamily Family) {
  if (IsForkedChild)
    return FreeOutcome::Forward;
  // A destructor's late free must not make the other allocations look freed.
  if (!IsShuttingDown)
    dropDeadContexts();
  reportFaults();
  // Stream-ordered memory outlasts a reset.
  Leaked.erase(Address);
  Memory.forgetIfReplaced(Address);
  const Allocation *A = Memory.allocations().containing(Address);
  if (!A)
    return FreeOutcome::Forward;
  if (A->FreedBy) {
    reportBadFree(Call, Address);
    return FreeOutcome::Refused;
  }
  // CUDA refuses these itself, and sets the last error.
  if (A->Begin != Address ||
      (A->Kind == MemoryKind::Pinned) != (Family == FreeFamily::Host))
    return FreeOutcome::Forward;
  if (A->From == Source::Adopted) {
    Allocation Freed = *A;
    Freed.FreedBy = Calls.intern(Call);
    Memory.remember(Freed);
    Memory.forgetEach({Address});
    return FreeOutcome::Forward;
  }
  return A->isProgramsToFree() ? FreeOutcome::Done : FreeOutcome::Forward;
}

FreeOutcome Runtime::freeing(const HostCall &Call, uint64_t Address,
                             FreeFamily Family) {
  Lock Held(Mutex);
  const FreeOutcome Outcome = judgeFree(Call, Address, Family);
  if (Outcome != FreeOutcome::Done)
    return Outcome;

  Allocation &A = *Memory.startingAt(Address);
  const ContextId Owner = A.Owner;
  if (A.From != Source::Plain)
    return freeInStream(Call, A, nullptr, Held);

  const uint64_t Latest = LatestLaunch;
  if (!Memory.retire(Address, Calls.intern(Call), Held)) {
    // A fault is the likely cause, and its report needs the allocation.
    reportFaults();
    Memory.forget(Address, Address + 1);
    return FreeOutcome::Forward;
  }
  reportFaults(Moment::AfterWait);
  if (const auto Waited = Contexts.find(Owner); Waited != Contexts.end()) {
    launchesEnded(Waited->second, Latest, std::nullopt);
    Queues.Order.contextFinished(Owner, Latest);
  }
  flushForUnseenLaunches();
  return FreeOutcome::Done;
}

FreeOutcome Runtime::freeInStream(const HostCall &Call, Allocation &A,
                                  void *Stream, Lock &Held) {
  if (Contexts.at(A.Owner).Gpu->isAlive() && A.Kind == MemoryKind::Device &&
      (!Stream || Queues.contextOf(Stream) == &Contexts.at(A.Owner)) &&
      (A.Life || Queues.Memory.giveCell(A)))
    return Queues.free(A, Calls.intern(Call), Stream, Held);
  Memory.forgetEach({A.Begin});
  return FreeOutcome::Forward;
}

FreeOutcome Runtime::freeingInOrder(const HostCall &Call, uint64_t Address,
                                    void *Stream) {
  Lock Held = lockWithPlatform();
  if (Context *In = Queues.contextOf(Stream))
    if (const void *Graph = In->Gpu->capturedGraph(Stream)) {
      Replays.addFree(Calls.intern(Call), Graph, Address);
      return FreeOutcome::Forward;
    }
  const FreeOutcome Outcome = judgeFree(Call, Address, FreeFamily::Device);
  return Outcome == FreeOutcome::Done
             ? freeInStream(Call, *Memory.startingAt(Address), Stream, Held)
             : Outcome;
}

void Runtime::freeRejected(const HostCall &Call, uint64_t Address) {
  const Lock Held = lockWithPlatform();
  // A new context brings in what a reset has freed.
  currentContext();
  reportBadFree(Call, Address);
}

} // namespace cudasan
