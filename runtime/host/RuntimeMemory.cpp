// The runtime's handling of the ways in which memory comes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"
#include "cudasan/ABI/Checkers.h"

namespace cudasan {

void Runtime::flushForUnseenLaunches() {
  if (!ExposedStubs.empty())
    Memory.flushShadows();
}

void Runtime::poison(const Allocation &A, Device &Gpu, void *Stream) const {
  if (!Poisons || A.Kind != MemoryKind::Device || !A.isProgramsToFree())
    return;
  Gpu.fill(Stream, A.Begin, A.paddedSize() & -sizeof abi::Poison, abi::Poison);
  if (!Stream)
    Gpu.finishWrites();
}

void Runtime::add(const HostCall &Call, Allocation A) {
  // Every shadow is written to, and a dead one's memory may be the program's.
  dropDeadContexts();
  if (const Context *Owner = currentContext()) {
    A.Owner = Owner->Id;
    A.AllocatedBy = Calls.intern(Call);
    A.DriverId = Owner->Gpu->allocationId(A.Begin);
    poison(A, *Owner->Gpu, nullptr);
    Memory.add(A);
  }
  flushForUnseenLaunches();
}

void Runtime::allocated(const HostCall &Call, uint64_t Begin, uint64_t Size,
                        MemoryKind Kind) {
  const Lock Held = lockWithPlatform();
  add(Call, {Begin, Size, Kind});
}

void Runtime::allocatedWithoutPadding(const HostCall &Call, uint64_t Begin,
                                      uint64_t Size, MemoryKind Kind) {
  const Lock Held = lockWithPlatform();
  ++Stats.UnpaddedAllocations;
  Allocation A = {Begin, Size, Kind};
  A.IsPadded = false;
  add(Call, A);
}

void Runtime::allocatedInOrder(const HostCall &Call, uint64_t Begin,
                               uint64_t Size, bool IsPadded, void *Stream) {
  Lock Held = lockWithPlatform();
  dropDeadContexts();
  Context *In = Queues.contextOf(Stream);
  Stats.UnpaddedAllocations += !IsPadded;
  const void *Graph = In ? In->Gpu->capturedGraph(Stream) : nullptr;
  if (!In || (Graph && !IsPadded))
    return Memory.forget(Begin, Begin + Size);
  if (Graph)
    return Replays.addAllocation(Calls.intern(Call), Graph, Begin, Size);

  Allocation A = {Begin, Size, MemoryKind::Device, In->Id, Calls.intern(Call)};
  A.DriverId = In->Gpu->allocationId(Begin);
  A.IsPadded = IsPadded;
  A.From = Source::Pool;
  poison(A, *In->Gpu, Stream);
  Queues.allocated(A, *In, Stream, Held);
  flushForUnseenLaunches();
}

void Runtime::attached(const HostCall &Call, uint64_t Address, Source From) {
  const Lock Held = lockWithPlatform();
  const Context *Current = currentContext();
  // Such a device may go on from registered memory into the rest of an array.
  if (!Current ||
      (From == Source::Registered && Current->Gpu->readsPageableMemory()))
    return;
  if (const std::optional<DriverRange> Range =
          Current->Gpu->identify(Address)) {
    Allocation A = {Range->Begin, Range->Size, Range->Kind};
    A.IsPadded = false;
    A.From = From;
    add(Call, A);
  }
}

void Runtime::detached(const HostCall &Call, uint64_t Address) {
  const Lock Held(Mutex);
  if (IsForkedChild)
    return;
  reportFaults();
  // Imported memory stays until it has been closed as often as it was opened.
  Memory.forgetIfReplaced(Address, Calls.intern(Call));
  Queues.Order.allMayHaveFinished();
}

void Runtime::memoryRanShort(std::optional<void *> Stream) {
  Lock Held = lockWithPlatform();
  if (IsForkedChild)
    return;
  if (!Stream) {
    Queues.Memory.awaitPending(Held);
    if (Context *Current = currentContext())
      Current->Stacks.giveMemoryBack();
    return giveMemoryBack(Held);
  }
  if (Context *In = Queues.contextOf(*Stream);
      In && !In->Gpu->isCapturing(*Stream))
    Queues.Memory.releasePending(*In, *Stream, Held);
  Queues.Memory.releaseIdle(Held);
}

void Runtime::memoryQueried() {
  Lock Held(Mutex);
  if (!IsForkedChild)
    giveMemoryBack(Held);
}

void Runtime::giveMemoryBack(Lock &Held) {
  Queues.Memory.releaseIdle(Held);
  Memory.emptyQuarantine(Held);
}

void Runtime::peerAccessEnabled() {
  const Lock Held(Mutex);
  Memory.peersEnabled();
}

} // namespace cudasan
