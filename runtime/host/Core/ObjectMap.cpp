// Every object that kernels are held to, and each context's shadow of them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ObjectMap.h"

namespace cudasan {

static bool isStep(State From, State To) {
  switch (To) {
  case State::Live:
  case State::HandedBack:
    return From == State::FreedInStream;
  case State::Freeing:
  case State::FreedInStream:
    return From == State::Live;
  case State::Held:
    return From == State::Freeing || From == State::FreedInStream;
  case State::Gone:
    return From != State::Gone;
  }
  return false;
}

/// Other contexts cannot follow a stream's changes, so they know nothing.
void ObjectMap::enter(const Allocation &A, Context &In) {
  if (!A.Life || In.Id == A.Owner)
    In.Shadow.set(A, In.Id);
}

AllocationRef ObjectMap::add(const Allocation &A) {
  forget(A.Begin, A.paddedEnd());
  AllocationRef New = Table.insert(A);
  if (A.isLive())
    Contexts.at(A.Owner).Budget.add(A);
  for (auto &[Id, C] : Contexts)
    enter(A, C);
  Layers.allocationChanged(A);
  return New;
}

AllocationRef ObjectMap::addInOrder(Allocation A) {
  Context &Owner = Contexts.at(A.Owner);
  // A loop gets the same block again and again. With one cell for all rounds,
  // the kernels of those that are still queued stay checked.
  const Allocation *Last = Table.containing(A.Begin);
  const bool IsSameBlock = Last && Last->Now == State::HandedBack &&
                           A.From == Source::Pool && Last->From == A.From &&
                           Last->Owner == A.Owner && Last->Begin == A.Begin &&
                           Last->paddedEnd() == A.paddedEnd();
  std::shared_ptr<Cell> Bounds =
      IsSameBlock ? Last->Life->Bounds : Cell::take(Owner.Cells, *Owner.Gpu);
  if (!Bounds) {
    forget(A.Begin, A.paddedEnd());
    return nullptr;
  }
  // The shadow already links to the cell, and stays as it is.
  if (IsSameBlock)
    drop(*Last);
  Bounds->IsSettled = false;
  A.Life = std::make_shared<StreamLife>(StreamLife{std::move(Bounds)});
  return add(A);
}

bool ObjectMap::giveCell(const Allocation &A) {
  Context &Owner = Contexts.at(A.Owner);
  std::shared_ptr<Cell> Bounds = Cell::take(Owner.Cells, *Owner.Gpu);
  if (!Bounds)
    return false;
  const abi::Bounds Live = ShadowTable::entryFor(A);
  Owner.Gpu->write(Bounds->Address, &Live, sizeof Live);
  const_cast<Allocation &>(A).Life =
      std::make_shared<StreamLife>(StreamLife{std::move(Bounds)});
  for (auto &[Id, C] : Contexts) {
    if (Id != A.Owner)
      C.Shadow.erase(A);
    enter(A, C);
  }
  flush();
  return true;
}

void ObjectMap::change(const Allocation &Given, State To,
                       const HostCall *Free) {
  CUDASAN_CHECK(isStep(Given.Now, To) &&
                Table.containing(Given.Begin) == &Given);
  auto &A = const_cast<Allocation &>(Given);
  if (A.isLive()) {
    Contexts.at(A.Owner).Budget.remove(A);
    A.FreedBy = Free;
  } else if (To == State::Live) {
    Contexts.at(A.Owner).Budget.add(A);
    A.FreedBy = nullptr;
  }
  A.Now = To;
  if (To != State::Freeing)
    Layers.allocationChanged(A);

  for (auto &[Id, C] : Contexts)
    if (To == State::Gone)
      C.Shadow.erase(A);
    else if (To == State::Held && !A.Life)
      C.Shadow.set(A);
  if (To == State::Gone)
    drop(A);
}

void ObjectMap::drop(const Allocation &Given) {
  auto &A = const_cast<Allocation &>(Given);
  A.Now = State::Gone;
  A.Life = nullptr;
  Table.erase(A.Begin);
}

void ObjectMap::forget(uint64_t Begin, uint64_t End) {
  if (!Table.overlapping(Begin, End))
    return;
  while (const Allocation *Stale = Table.overlapping(Begin, End))
    change(*Stale, State::Gone);
  flush();
}

void ObjectMap::flush() {
  for (auto &[Id, C] : Contexts)
    C.flush(Work);
}

void ObjectMap::contextOpened(Context &New) {
  for (const auto &[Begin, A] : Table)
    enter(*A, New);
  Layers.contextOpened(New);
}

void ObjectMap::contextDestroyed(Context &Dead) {
  Layers.contextDestroyed(Dead);
  for (auto Next = Table.begin(); Next != Table.end();)
    if (const Allocation &A = *(Next++)->second; A.Owner == Dead.Id)
      change(A, State::Gone);
  flush();
}

} // namespace cudasan
