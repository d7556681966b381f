// The life of allocations: the table, the shadows and the quarantine, in step.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Heap.h"

#include <algorithm>

namespace cudasan {
namespace {

constexpr uint64_t MostReservedBlocks = 64, MostRemembered = 64;

/// The driver hands out addresses in pages.
uint64_t reservedSize(const Allocation &A) {
  return (A.paddedSize() + abi::PageSize - 1) & -abi::PageSize;
}

} // namespace

Heap::Heap(ContextMap &Contexts, const RuntimeOptions &Options)
    : Contexts(Contexts),
      QuarantineBytes(uint64_t{Options.QuarantineSizeMB} << 20),
      Reserved(Options.QuarantineSizeMB ? MostReservedBlocks : 0) {}

void Heap::add(const Allocation &A) {
  // Anything there was freed by code that was built without the sanitizer.
  forget(A.Begin, A.paddedEnd());
  Table.insert(A);
  for (auto &[Id, C] : Contexts)
    enter(A, C);
  OnAdded(A);
}

/// Other contexts cannot follow a stream's changes, so they know nothing.
void Heap::enter(const Allocation &A, Context &In) {
  if (!A.Cell || In.Id == A.Owner)
    In.Shadow.set(A, In.Id);
}

void Heap::replace(const Allocation &A) {
  Allocation &Entry = *Table.startingAt(A.Begin);
  Entry = A;
  for (auto &[Id, C] : Contexts) {
    if (Id != A.Owner)
      C.Shadow.erase(A);
    enter(A, C);
  }
  OnAdded(A);
}

void Heap::forgetEach(const std::vector<uint64_t> &Addresses) {
  for (const uint64_t Begin : Addresses)
    if (Table.startingAt(Begin))
      drop(Begin);
  if (!Addresses.empty())
    flushShadows();
}

void Heap::forget(uint64_t Begin, uint64_t End) {
  if (!Table.overlapping(Begin, End))
    return;
  while (const Allocation *Stale = Table.overlapping(Begin, End))
    drop(Stale->Begin);
  flushShadows();
}

void Heap::forgetIfReplaced(uint64_t Address, const HostCall *Free) {
  const Allocation *A = Table.containing(Address);
  if (!A)
    return;
  if (!A->IsHandedBack) {
    // The driver knows a graph's memory only while a launch has it allocated.
    if (A->FreedBy || A->From == Source::Graph ||
        Contexts.at(A->Owner).Gpu->allocationId(A->Begin) == A->DriverId)
      return;
    static const auto *Unseen = new HostCall{"unchecked code", {}};
    Allocation Freed = *A;
    Freed.FreedBy = Free ? Free : Unseen;
    remember(Freed);
  }
  forget(A->Begin, A->end());
}

void Heap::remember(Allocation Freed) {
  if (Remembered.size() == MostRemembered)
    Remembered.pop_back();
  Freed.Life = nullptr;
  Remembered.push_front(std::move(Freed));
}

const Allocation *Heap::rememberedAt(uint64_t Address) const {
  for (const Allocation &A : Remembered)
    if (Address - A.Begin < A.Size)
      return &A;
  return nullptr;
}

bool Heap::retire(uint64_t Begin, const HostCall *Free, Lock &Held) {
  // Set first, so that another thread's free is a double one. Shadows change
  // only after the wait: kernels that were launched earlier may use the memory.
  Table.startingAt(Begin)->FreedBy = Free;
  const Allocation A = *Table.startingAt(Begin);
  const bool Idle = waitForUsers(A, Held);
  const Allocation *Now = Table.startingAt(Begin);
  if (!Now || Now->FreedBy != Free)
    return true; // A device reset took it meanwhile.
  if (!Idle)
    return false;

  OnGone(A);
  Quarantine &Owners = WithMemory.at(A.Owner);
  if (!Owners.canHold(A.paddedSize())) {
    keepAddressesOnly(A, Held);
    return true;
  }
  for (auto &[Id, C] : Contexts)
    C.Shadow.set(A);
  release(Owners.add(Begin, A.paddedSize()), Held);
  return true;
}

bool Heap::waitForUsers(const Allocation &A, Lock &Held) {
  std::vector<std::shared_ptr<Device>> Users;
  for (auto &[Id, C] : Contexts)
    if (Id == A.Owner || A.Kind != MemoryKind::Device || HasPeers)
      Users.push_back(C.Gpu);
  Held.unlock();
  const bool Idle = std::all_of(Users.begin(), Users.end(), [](auto &Gpu) {
    return Gpu->waitAsFreeDoes();
  });
  Held.lock();
  return Idle;
}

void Heap::keepAddressesOnly(const Allocation &A, Lock &Held) {
  release({A.Begin}, Held);
  const auto Owner = Contexts.find(A.Owner);
  if (!Reserved.canHold(1) || Owner == Contexts.end() ||
      !Owner->second.Gpu->reserve(A.Begin, reservedSize(A)))
    return;
  add(A);
  for (const uint64_t Oldest : Reserved.add(A.Begin, 1))
    unreserve(Oldest);
}

void Heap::unreserve(uint64_t Begin) {
  const Allocation A = *Table.startingAt(Begin);
  forget(A.Begin, A.end());
  Contexts.at(A.Owner).Gpu->unreserve(A.Begin, reservedSize(A));
}

void Heap::emptyQuarantine(Lock &Held) {
  std::vector<uint64_t> Blocks;
  for (auto &[Id, Owners] : WithMemory)
    for (const uint64_t Begin : Owners.takeAll())
      Blocks.push_back(Begin);
  release(Blocks, Held);
  Released.wait(Held, [this] { return Releasing == 0; });
}

void Heap::release(const std::vector<uint64_t> &Addresses, Lock &Held) {
  if (Addresses.empty())
    return;
  std::vector<std::pair<std::shared_ptr<Device>, Allocation>> Blocks;
  for (const uint64_t Begin : Addresses) {
    const Allocation &A = *Table.startingAt(Begin);
    Blocks.emplace_back(Contexts.at(A.Owner).Gpu, A);
    drop(Begin);
  }
  flushShadows();
  ++Releasing;
  Held.unlock();
  std::set<Device *> InOrder;
  for (const auto &[Gpu, A] : Blocks)
    if (Gpu->isAlive() && A.Cell)
      (*InOrder.insert(Gpu.get()).first)->releaseInOrder(nullptr, A.Begin);
    else if (Gpu->isAlive())
      Gpu->release(A.Begin, A.Kind);
  // A pool gives the memory to other streams once it has seen the frees end.
  for (Device *Gpu : InOrder)
    Gpu->finishWrites();
  Held.lock();
  --Releasing;
  Released.notify_all();
}

void Heap::contextOpened(Context &New) {
  WithMemory.try_emplace(New.Id, QuarantineBytes);
  for (const auto &[Begin, A] : Table)
    enter(A, New);
}

void Heap::contextDestroyed(Context &Dead) {
  std::vector<uint64_t> Gone;
  for (const auto &[Begin, A] : Table)
    if (A.Owner == Dead.Id)
      Gone.push_back(Begin);
  for (const uint64_t Begin : Gone)
    if (Reserved.remove(Begin))
      unreserve(Begin);
    else
      drop(Begin);
  WithMemory.erase(Dead.Id);
  flushShadows();
}

void Heap::drop(uint64_t Begin) {
  const Allocation &A = *Table.startingAt(Begin);
  OnGone(A);
  for (auto &[Id, C] : Contexts)
    C.Shadow.erase(A);
  WithMemory.at(A.Owner).remove(Begin);
  Reserved.remove(Begin);
  Table.erase(Begin);
}

void Heap::flushShadows() {
  for (auto &[Id, C] : Contexts)
    if (C.Gpu->isAlive())
      C.Shadow.flush();
}

} // namespace cudasan
