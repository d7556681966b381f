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
  for (auto &[Id, V] : Views)
    V.Stale.assign(Begin, End, true);
}

void Pools::publish(uint64_t Begin, uint64_t End) {
  for (auto &[Id, C] : State.Contexts) {
    PoolShadow &Shadow = Views.at(Id).Shadow;
    if (!C.Gpu->isAlive())
      continue;
    Shadow.Order.poll();
    if (Shadow.Order.isIdle())
      continue;
    refresh(C, Begin, End);
    Shadow.flush();
  }
}

void Pools::refresh(Context &In, uint64_t Begin, uint64_t End) {
  View &V = Views.at(In.Id);
  auto Show = [&](uint64_t From, uint64_t To, const PartRef &P) {
    if (P)
      return V.Shadow.show(From, To, P->entry());
    V.Shadow.drop(From, To);
    showBeneathPools(In, From, To);
  };
  V.Stale.forEach(Begin, End, [&](uint64_t From, uint64_t To, bool IsStale) {
    if (IsStale)
      Blocks.bytes().forEach(From, To, Show);
  });
  V.Stale.assign(Begin, End, false);
}

/// No kernel may use what has been unmapped, however early it was launched.
void Pools::showBeneathPools(Context &In, uint64_t Begin, uint64_t End) {
  Mappings.bytes().forEach(
      Begin, End, [&](uint64_t From, uint64_t To, const PartRef &P) {
        In.Shadow.cover(From, To, P ? entryForMapped(*P) : abi::Bounds());
        while (const Allocation *A =
                   P || From >= To
                       ? nullptr
                       : State.Memory.allocations().overlapping(From, To)) {
          In.Shadow.setPart(*A, In.Id, From, To);
          To = A->Begin;
        }
      });
}

Pools::Launch Pools::launching(void *Stream) {
  if (!FollowsLaunches || State.IsForkedChild)
    return {};
  Lock Held = State.lockWithPlatform();
  const Context *Current = State.currentContext();
  if (!Current)
    return {};
  // A graph may have kernels in any context.
  for (auto &[Id, C] : State.Contexts) {
    View &V = Views.at(Id);
    if ((V.Stale.empty() && !V.Shadow.hasChangesUnderWay()) ||
        !C.Gpu->isAlive())
      continue;
    V.Shadow.Order.poll();
    refresh(C, 0, UINT64_MAX);
    V.Shadow.settle();
    V.Shadow.flush();
  }

  PoolShadow &Own = Views.at(Current->Id).Shadow;
  if (Current->Gpu->isCapturing(Stream)) {
    Own.launchCaptured();
    return {};
  }
  const PoolShadow::Writes Due = Own.takeWrites(Stream);
  const Launch Begun = {Current->Gpu, Current->Id, Stream,
                        Own.Order.begin(Stream)};
  // A full stream makes its caller wait, perhaps for another host thread.
  Held.unlock();
  for (const auto &[Cell, Entry] : Due)
    Begun.Gpu->writeInOrder(Stream, Cell, Entry);
  return Begun;
}

void Pools::launched(const Launch &Begun) {
  if (!Begun.Gpu)
    return;
  std::shared_ptr<Marker> After = Begun.Gpu->mark(Begun.Stream);
  const Lock Held(State.Mutex);
  if (const auto Found = Views.find(Begun.In); Found != Views.end())
    Found->second.Shadow.Order.end(Begun.Stream, Begun.Number,
                                   std::move(After));
}

void Pools::streamDestroyed(void *Stream) {
  const Lock Held(State.Mutex);
  for (auto &[Id, V] : Views)
    V.Shadow.Order.streamDestroyed(Stream);
}

void Pools::kernelsExposed() {
  HasExposedKernels = true;
  for (auto &[Id, V] : Views)
    V.Shadow.Order.missesLaunches();
  publish(0, UINT64_MAX);
}

void Pools::waited(Context &In, std::optional<void *> Stream) {
  if (!HasExposedKernels || Stream || !In.Gpu->isAlive())
    return;
  PoolShadow &Shadow = Views.at(In.Id).Shadow;
  Shadow.Order.poll();
  refresh(In, 0, UINT64_MAX);
  Shadow.Order.unseenLaunchesEnded();
  Shadow.settle();
  Shadow.flush();
}

void Pools::contextOpened(Context &New) {
  View &V = Views.try_emplace(New.Id, New).first->second;
  if (HasExposedKernels)
    V.Shadow.Order.missesLaunches();
  for (const PoolMap *Layer : {&Mappings, &Blocks})
    Layer->bytes().forEach(0, UINT64_MAX,
                           [&](uint64_t From, uint64_t To, const PartRef &P) {
                             if (P)
                               V.Stale.assign(From, To, true);
                           });
}

void Pools::contextDestroyed(Context &Dead) {
  Views.erase(Dead.Id);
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

void Pools::allocationAdded(const Allocation &New) {
  if (New.From != Source::Adopted) {
    // Whatever was there has been freed unseen.
    forget(New.Begin, New.paddedEnd());
    Mappings.forget(New.Begin, New.paddedEnd());
    return;
  }
  allocationGone(New);
}

void Pools::allocationGone(const Allocation &Gone) {
  if (Gone.From != Source::Adopted)
    return forget(Gone.Begin, Gone.paddedEnd());
  // Such an entry comes and goes while its memory stays, and is written over
  // the pools there.
  Device &Gpu = *State.Contexts.at(Gone.Owner).Gpu;
  Blocks.bytes().forEach(Gone.Begin, Gone.paddedEnd(),
                         [&](uint64_t From, uint64_t To, const PartRef &P) {
                           forgetIfReplaced(From, Gpu);
                           if (P)
                             changed(From, To);
                         });
}

} // namespace cudasan
