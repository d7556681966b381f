// Keeps each context's shadow in step with the pools.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Pools.h"

namespace cudasan {
namespace {

/// A reservation costs nothing but addresses, so it may be too large to enter.
/// The hardware then stops what the shadow would have.
constexpr uint64_t LargestShownReservation = uint64_t{1} << 40;

abi::Bounds entryForMapped(const Part &P) {
  return P.IsPool && P.End - P.Begin > LargestShownReservation ? abi::Bounds()
                                                               : P.entry();
}

} // namespace

void Pools::changed(uint64_t Begin, uint64_t End) {
  for (auto &[Id, C] : Contexts)
    C.Pools.Stale.assign(Begin, End, true);
}

void Pools::publish(uint64_t Begin, uint64_t End) {
  Streams.poll();
  for (auto &[Id, C] : Contexts)
    if (const Progress Now = Streams.progress(Id); !Now.isIdle()) {
      show(C, Begin, End, Now);
      C.Pools.flush(Now);
      Work.finishWrites(C.Gpu);
    }
}

void Pools::refresh() {
  // A graph may have kernels in any context.
  for (auto &[Id, C] : Contexts) {
    if (C.Pools.Stale.empty() && !C.Pools.hasChangesUnderWay())
      continue;
    Streams.poll();
    const Progress Now = Streams.progress(Id);
    show(C, 0, UINT64_MAX, Now);
    C.Pools.settle(Now);
    C.Pools.flush(Now);
    Work.finishWrites(C.Gpu);
  }
}

void Pools::writeBefore(Context &In, const Stream &S, void *Handle,
                        uint64_t Number) {
  if (!In.Pools.hasChangesUnderWay())
    return;
  for (const auto &Write :
       In.Pools.takeWrites(Streams.progress(In.Id, &S).FirstRunning, Number))
    Work.add([=, Gpu = In.Gpu] {
      Gpu->writeInOrder(Handle, Write.first, Write.second);
    });
}

void Pools::show(Context &In, uint64_t Begin, uint64_t End, Progress Now) {
  auto Show = [&](uint64_t From, uint64_t To, const PartRef &P) {
    if (P)
      return In.Pools.show(From, To, P->entry(), Now);
    In.Pools.drop(From, To);
    showBeneathPools(In, From, To);
  };
  In.Pools.Stale.forEach(Begin, End,
                         [&](uint64_t From, uint64_t To, bool IsStale) {
                           if (IsStale)
                             Blocks.bytes().forEach(From, To, Show);
                         });
  In.Pools.Stale.assign(Begin, End, false);
}

/// No kernel may use what has been unmapped, however early it was launched.
void Pools::showBeneathPools(Context &In, uint64_t Begin, uint64_t End) {
  Mappings.bytes().forEach(
      Begin, End, [&](uint64_t From, uint64_t To, const PartRef &P) {
        In.Shadow.cover(From, To, P ? entryForMapped(*P) : abi::Bounds());
        while (const Allocation *A = P || From >= To
                                         ? nullptr
                                         : Allocations.overlapping(From, To)) {
          In.Shadow.setPart(*A, In.Id, From, To);
          To = A->Begin;
        }
      });
}

void Pools::contextOpened(Context &New) {
  for (const PoolMap *Layer : {&Mappings, &Blocks})
    Layer->bytes().forEach(0, UINT64_MAX,
                           [&](uint64_t From, uint64_t To, const PartRef &P) {
                             if (P)
                               New.Pools.Stale.assign(From, To, true);
                           });
}

void Pools::contextDestroyed(Context &Dead) {
  // The context may have had slabs that we never saw.
  Blocks.bytes().forEach(0, UINT64_MAX,
                         [&](uint64_t From, uint64_t, const PartRef &) {
                           forgetIfReplaced(From, *Dead.Gpu);
                         });
}

void Pools::forget(uint64_t Begin, uint64_t End) {
  Described.forget(Begin, End);
  Blocks.forget(Begin, End);
}

void Pools::forgetIfReplaced(uint64_t Address, Device &Gpu) {
  PartRef Outermost = Blocks.bytes().at(Address);
  while (Outermost && Outermost->Parent)
    Outermost = Outermost->Parent;
  if (Outermost && Outermost->DriverId &&
      Outermost->DriverId != Gpu.allocationId(Outermost->Begin))
    forget(Outermost->Begin, Outermost->End);
}

void Pools::allocationChanged(const Allocation &A) {
  if (A.From != Source::Adopted) {
    forget(A.Begin, A.paddedEnd());
    return Mappings.forget(A.Begin, A.paddedEnd());
  }
  // An adopted entry comes and goes while its memory stays, and is written over
  // the pools there.
  Device &Gpu = *Contexts.at(A.Owner).Gpu;
  Blocks.bytes().forEach(A.Begin, A.paddedEnd(),
                         [&](uint64_t From, uint64_t To, const PartRef &P) {
                           forgetIfReplaced(From, Gpu);
                           if (P)
                             changed(From, To);
                         });
}

} // namespace cudasan
