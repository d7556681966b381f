// Holds freed memory back from reuse, so that a later use can be told.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Quarantine.h"

#include <set>

namespace cudasan {

void Quarantine::hold(const Allocation &A) {
  Objects.change(A, State::Held);
  const uint64_t Bytes = MemoryBudget::footprint(A);
  if (Bytes <= Limit) {
    Tier<AllocationRef> &Plain = Kept[A.Owner].Plain;
    Plain.add(A.share(), Bytes);
    return release(Plain.shrinkTo(Limit), Contexts.at(A.Owner).Gpu);
  }
  const AllocationRef Block = A.share();
  release({Block});
  Work.then([this, Block] {
    if (const auto Owner = Contexts.find(Block->Owner);
        Limit && Owner != Contexts.end()) {
      Reservation New = {Owner->second.Gpu};
      New.add(*Block);
      enter(New, Block->Owner);
      keep(std::move(New));
    }
  });
}

void Quarantine::release(const std::vector<AllocationRef> &Blocks,
                         const std::shared_ptr<Device> &Waiter) {
  constexpr uint64_t LargestSpare = 64 << 10;
  struct Leaving {
    std::shared_ptr<Device> Gpu;
    uint64_t Begin;
    MemoryKind Kind;
    bool IsOrdered;
  };
  std::vector<Leaving> All;
  std::vector<uint64_t> Spares;
  for (const AllocationRef &A : Blocks) {
    if (A->Now == State::Gone)
      continue;
    if (Waiter && A->Kind == MemoryKind::Device && A->Size <= LargestSpare)
      Spares.push_back(A->Begin);
    else
      All.push_back(
          {Contexts.at(A->Owner).Gpu, A->Begin, A->Kind, A->Life != nullptr});
    Objects.change(*A, State::Gone);
  }
  if (All.empty() && Spares.empty())
    return;
  Objects.flush();

  Releases.erase(std::remove_if(Releases.begin(), Releases.end(),
                                [](const std::shared_future<void> &Each) {
                                  return Each.wait_for(std::chrono::seconds(
                                             0)) == std::future_status::ready;
                                }),
                 Releases.end());
  const auto Done = std::make_shared<std::promise<void>>();
  Releases.push_back(Done->get_future());
  Work.add([All = std::move(All), Spares = std::move(Spares), Waiter, Done] {
    if (Waiter && Waiter->isAlive())
      Waiter->releaseWithWaits(Spares);
    std::set<Device *> InOrder;
    for (const auto &[Gpu, Begin, Kind, IsOrdered] : All)
      if (Gpu->isAlive() && IsOrdered)
        (*InOrder.insert(Gpu.get()).first)->releaseInOrder(nullptr, Begin);
      else if (Gpu->isAlive())
        Gpu->release(Begin, Kind);
    // A pool gives the memory to other streams once it has seen the frees end.
    for (Device *Gpu : InOrder)
      Gpu->awaitOwnStream();
    Done->set_value();
  });
}

void Quarantine::releaseAll() {
  releaseOrdered();
  for (auto &[Id, Own] : Kept)
    release(Own.Plain.shrinkTo(0));
  for (const std::shared_future<void> &Each : Releases)
    Work.add([Each] { Each.wait(); });
  for (auto &[Id, Own] : Kept)
    Work.add([Gpu = Contexts.at(Id).Gpu] {
      if (Gpu->isAlive())
        Gpu->releaseWithWaits({});
    });
}

/// The driver hands out addresses in whole pages, which blocks may share.
void Quarantine::Reservation::add(Allocation Freed) {
  const uint64_t HeldUpTo =
      Pages.empty() ? 0 : Pages.back().Begin + Pages.back().Size;
  const uint64_t From = std::max(HeldUpTo, Freed.Begin & -abi::PageSize);
  const uint64_t To = (Freed.paddedEnd() + abi::PageSize - 1) & -abi::PageSize;
  if (From < To) {
    if (!By->reserve(From, To - From))
      return;
    Pages.push_back({From, To - From});
  }
  Freed.Now = State::Held;
  Blocks.push_back(std::move(Freed));
}

void Quarantine::holdAfterReset(const Context &Dead, const HostCall *Reset) {
  Reservation New = {Dead.Gpu};
  for (const auto &[Begin, A] : Objects.allocations())
    if (Limit && A->Owner == Dead.Id && A->From == Source::Plain &&
        A->isLive() && !A->IsOfLibrary &&
        New.Blocks.size() < MostBlocksOfReset) {
      Allocation Freed = *A;
      Freed.FreedBy = Reset;
      New.add(Freed);
    }
  keep(std::move(New));
}

void Quarantine::keep(Reservation New) {
  if (!New.Pages.empty())
    Reserved.add(std::make_shared<Reservation>(std::move(New)), 1);
  for (const std::shared_ptr<Reservation> &Old :
       Reserved.shrinkTo(MostReservations))
    letGo(*Old);
}

void Quarantine::enter(Reservation &Held, ContextId Owner) {
  Held.Owner = Owner;
  for (Allocation &A : std::exchange(Held.Blocks, {})) {
    A.Owner = Owner;
    Objects.add(A);
  }
}

void Quarantine::letGo(Reservation &Old) {
  for (const ByteRange Range : std::exchange(Old.Pages, {})) {
    Objects.forget(Range.Begin, Range.Begin + Range.Size);
    Work.then([By = Old.By, Range] { By->unreserve(Range.Begin, Range.Size); });
  }
}

void Quarantine::contextOpened(const Context &New) {
  for (const auto &[Held, Cost] : Reserved.items())
    if (!Held->Owner)
      enter(*Held, New.Id);
}

void Quarantine::contextDestroyed(ContextId Id) {
  for (const auto &[Held, Cost] : Reserved.items())
    if (Held->Owner == Id)
      letGo(*Held);
  Kept.erase(Id);
}

uint64_t Quarantine::deviceBytes(ContextId Id) {
  uint64_t Bytes = 0;
  for (const auto &[A, Cost] : Kept[Id].Plain.items())
    Bytes += A->Now == State::Held && A->Kind == MemoryKind::Device ? Cost : 0;
  return Bytes;
}

void Quarantine::remember(const Allocation &A) {
  Remembered.add(A.share(), 1);
  Remembered.shrinkTo(MostRemembered);
}

const Allocation *Quarantine::rememberedAt(uint64_t Address) const {
  const auto &All = Remembered.items();
  const auto Found =
      std::find_if(All.rbegin(), All.rend(), [&](const auto &Each) {
        return Address - Each.first->Begin < Each.first->Size;
      });
  return Found == All.rend() ? nullptr : Found->first.get();
}

} // namespace cudasan
