// Enters new memory, and keeps its padding from the program's sight.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AllocationCheck.h"

namespace cudasan {

void AllocationCheck::complete(const CallSite &Site, Allocation &A,
                               const Context &Owner) {
  A.Owner = Owner.Id;
  A.AllocatedBy = Process.Calls.capture(Site);
  A.IsOfLibrary = !Site.isProgramsOwn();
  Process.Stats.UnpaddedAllocations += !A.IsPadded && A.isProgramsToFree();
}

void AllocationCheck::allocated(const CallSite &Site, Allocation &A,
                                Context &Owner) {
  complete(Site, A, Owner);
  A.DriverId = Owner.Gpu->allocationId(A.Begin);
  Process.Objects.add(A);
}

void AllocationCheck::allocatedInOrder(const CallSite &Site, Allocation &A,
                                       const StreamRef &Stream) {
  complete(Site, A, Stream.In);
  if (const auto Range = Stream.In.Gpu->identify(A.Begin)) {
    A.DriverId = Range->Id;
    A.Pool = Range->Pool;
  }
  const AllocationRef New = Process.Objects.addInOrder(A);
  if (!New)
    return;
  PoolUse &Use = Pools[A.Pool];
  Use.Peak = std::max(Use.Peak, Use.Bytes += A.Size);
  New->Life->Born = Process.Streams.tick(*Stream.Queue);
  Process.Work.add([Gpu = Stream.In.Gpu, Handle = Stream.Handle,
                    Cell = New->cell(), Live = ShadowTable::entryFor(A)] {
    Gpu->writeInOrder(Handle, Cell, Live);
  });
}

void AllocationCheck::attached(const CallSite &Site, uint64_t Address,
                               Source From, Context &Owner) {
  // A program may register only part of an array. A device that reads pageable
  // memory may then use the rest too, so the range is no bound.
  if (From == Source::Registered && Owner.Gpu->readsPageableMemory())
    return;
  if (const std::optional<DriverRange> Range = Owner.Gpu->identify(Address)) {
    Allocation A = {Range->Begin, Range->Size, Range->Kind};
    A.IsPadded = false;
    A.From = From;
    allocated(Site, A, Owner);
  }
}

uint64_t AllocationCheck::sizeAsAsked(uint64_t Begin, uint64_t Size) const {
  const Allocation *A = Process.Objects.lookup(Begin).Allocated;
  return A && A->Begin == Begin && A->IsPadded ? std::min(Size, A->Size) : Size;
}

void AllocationCheck::freeing(const Allocation &A) {
  if (const auto Found = Pools.find(A.Pool); A.Pool && Found != Pools.end())
    Found->second.Bytes -= std::min(Found->second.Bytes, A.Size);
}

uint64_t AllocationCheck::poolUseAsAsked(const void *Pool, uint64_t Bytes,
                                         bool IsPeak) {
  const auto Found = Pools.find(Pool);
  if (Found == Pools.end())
    return Bytes;
  // Only the whole process's calls add up to the peak.
  if (IsPeak)
    return Process.SeesWholeProcess ? std::min(Bytes, Found->second.Peak)
                                    : Bytes;
  for (const auto &[Begin, A] : Process.Objects.allocations())
    if (A->Pool == Pool && A->Now != State::HandedBack)
      Bytes -= std::min(Bytes, A->paddedSize() - (A->isLive() ? A->Size : 0));
  return Bytes;
}

} // namespace cudasan
