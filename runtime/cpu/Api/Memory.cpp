// The memory that the CPU device knows of.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Memory.h"

namespace cudasan::cpu {
namespace {

uint64_t address(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

/// A graph's buffers take turns, as those that are freed hold no pages.
bool isCharged(Origin From) {
  return From == Origin::Device || From == Origin::Pool;
}

} // namespace

Region *Memory::allocate(uint64_t Size, Origin From) {
  if (Size > (isCharged(From) ? available() : Total))
    return nullptr;
  Arena::Storage Storage = Pages.take(Size);
  if (!Storage)
    return nullptr;
  Region &New = add({static_cast<char *>(Storage.get()), Size, From});
  New.Storage = std::move(Storage);
  Charged += isCharged(From) ? Size : 0;
  return &New;
}

Region &Memory::add(Region New) {
  New.Id = ++LatestId;
  const uint64_t Begin = address(New.Begin);
  return ByAddress.emplace(Begin, std::move(New)).first->second;
}

Arena::Storage Memory::remove(const Region &Gone) {
  Charged -= isCharged(Gone.From) ? Gone.Size : 0;
  if (Gone.Pool)
    Gone.Pool->Now -= Gone.Size;
  return std::move(ByAddress.extract(address(Gone.Begin)).mapped().Storage);
}

void Memory::removeAllOf(const void *Context) {
  for (auto Next = ByAddress.begin(); Next != ByAddress.end();)
    if (const Region &R = Next++->second;
        R.Owner == Context && R.From != Origin::Pool)
      remove(R);
  Pages.trim();
}

Arena::Storage Memory::allocatePhysical(uint64_t Size) {
  Arena::Storage Shared =
      Size <= available() ? Arena::takeAliasable(Size) : nullptr;
  if (!Shared)
    return nullptr;
  Charged += Size;
  return {Shared.get(), [this, Size, Shared](void *) { Charged -= Size; }};
}

std::pair<uint64_t, uint64_t> Memory::reservationOf(uint64_t Address) const {
  auto Found = Reservations.upper_bound(Address);
  if (Found == Reservations.begin())
    return {};
  const auto [Begin, Size] = *--Found;
  if (Address - Begin >= Size)
    return {};
  return {Begin, Size};
}

Region *Memory::overlapping(const void *Begin, uint64_t Size) {
  auto After = ByAddress.upper_bound(address(Begin) + Size - 1);
  if (After == ByAddress.begin())
    return nullptr;
  auto &[Start, Last] = *--After;
  return Start + Last.Size > address(Begin) ? &Last : nullptr;
}

Region *Memory::startingAt(const void *Begin) {
  Region *Found = containing(Begin);
  return Found && Found->Begin == Begin ? Found : nullptr;
}

void GraphBuffer::allocate() {
  if (std::exchange(WhileAllocated, shared_from_this()))
    return;
  GraphMemory &Bytes = Owner.OfGraphs;
  Bytes.Allocated += Place.Size;
  Bytes.Kept = std::max(Bytes.Kept, Bytes.Allocated);
  Bytes.HighestUsed = std::max(Bytes.HighestUsed, Bytes.Kept);
  Bytes.HighestReserved = std::max(Bytes.HighestReserved, Bytes.Kept);
}

void GraphBuffer::release() {
  if (const auto Self = std::exchange(WhileAllocated, nullptr))
    Owner.OfGraphs.Allocated -= Place.Size;
}

} // namespace cudasan::cpu
