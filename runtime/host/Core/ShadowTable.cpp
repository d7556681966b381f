// Keeps one device's shadow, which maps addresses to objects, from a host copy.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ShadowTable.h"

#include <algorithm>
#include <utility>

namespace cudasan {
namespace {

/// A table of level L spans 2^Shifts[L] bytes, in slots of 2^Shifts[L + 1].
constexpr unsigned Shifts[] = {abi::RegionShift, abi::PageShift,
                               abi::GranuleShift, 4, 0};
constexpr unsigned GranuleLevel = 1;

constexpr uint64_t spanOf(unsigned Level) {
  return uint64_t{1} << Shifts[Level];
}
constexpr uint64_t slotSize(unsigned Level) { return spanOf(Level + 1); }
constexpr size_t slotCount(unsigned Level) {
  return spanOf(Level) / slotSize(Level);
}
constexpr size_t bytesOf(unsigned Level) {
  return slotCount(Level) * sizeof(abi::Bounds);
}

bool isLink(abi::Bounds Entry) { return Entry.Begin < 0; }
bool isEmpty(abi::Bounds Entry) { return !Entry.Begin && !Entry.End; }
bool isCandidate(abi::Bounds Entry) {
  return !isLink(Entry) && !isEmpty(Entry) && !(Entry.End & abi::UnpaddedFlag);
}
bool isSame(abi::Bounds A, abi::Bounds B) {
  return A.Begin == B.Begin && (isLink(A) || A.End == B.End);
}
uint64_t firstByte(abi::Bounds Entry) {
  return std::min(Entry.Begin, Entry.End);
}

abi::Bounds entryOrLink(const Allocation &A, std::optional<ContextId> In) {
  return A.Life && In == A.Owner ? abi::Bounds{abi::link(A.cell(), 0, 0), 0}
                                 : ShadowTable::entryFor(A);
}

} // namespace

ShadowTable::ShadowTable(Device &Gpu, MemoryBudget &Budget)
    : Gpu(Gpu), Budget(Budget) {
  // Stands for every region without objects, so that lookups need no test.
  const BoundsTable *NoPages = create(0);
  Regions.Address = NoPages ? carve(abi::RegionCount * sizeof(uint64_t)) : 0;
  if (!Regions.Address)
    return;
  Regions.Entries.assign(abi::RegionCount, NoPages->Address - Regions.Address);
  Regions.DirtyEnd = abi::RegionCount;
  // Null is entered as an object that is always freed.
  paint({0, abi::NullLimit, {abi::NullLimit, 0}, true});
  flush();
}

void ShadowTable::describe(abi::Context &ForModules) const {
  if (!Regions.Address)
    return;
  ForModules.Shadow = Regions.Address;
  ForModules.RegionMask = abi::RegionCount - 1;
  ForModules.PageMask = abi::PagesPerRegion - 1;
}

abi::Bounds ShadowTable::entryFor(const Allocation &A) {
  abi::Bounds Entry = {static_cast<int64_t>(A.Begin),
                       static_cast<int64_t>(A.end())};
  if (A.Now > State::Freeing)
    std::swap(Entry.Begin, Entry.End);
  if (!A.IsPadded)
    Entry.End |= abi::UnpaddedFlag;
  return Entry;
}

void ShadowTable::set(const Allocation &A, std::optional<ContextId> In) {
  const abi::Bounds Entry = entryOrLink(A, In);
  paint({A.Begin, A.paddedEnd(), Entry, isCandidate(Entry)});
}

void ShadowTable::setPart(const Allocation &A, ContextId In, uint64_t Begin,
                          uint64_t End) {
  cover(std::max(Begin, A.Begin), std::min(End, A.paddedEnd()),
        entryOrLink(A, In));
}

void ShadowTable::erase(const Allocation &A) {
  paint({A.Begin, A.paddedEnd(), {}, A.IsPadded});
}

void ShadowTable::cover(uint64_t Begin, uint64_t End, abi::Bounds Entry) {
  paint({Begin, End, Entry, false});
}

void ShadowTable::paint(const Stroke &S) {
  if (S.Begin == S.End)
    return;
  for (uint64_t At = S.Begin & -spanOf(0); At < S.End; At += spanOf(0)) {
    if (isEmpty(S.Entry) && !PagesByRegion.count(abi::regionIndex(At)))
      continue;
    if (BoundsTable *Pages = pagesOf(At))
      paint(*Pages, At, S);
  }
}

void ShadowTable::paint(BoundsTable &In, uint64_t TableBegin, const Stroke &S) {
  const uint64_t Step = slotSize(In.Level);
  const uint64_t End = std::min(S.End, TableBegin + spanOf(In.Level));
  for (uint64_t At = std::max(S.Begin, TableBegin) & -Step; At < End;
       At += Step)
    paintSlot(In, (At - TableBegin) >> Shifts[In.Level + 1], At, S);
}

void ShadowTable::paintSlot(BoundsTable &In, size_t Index, uint64_t SlotBegin,
                            const Stroke &S) {
  const abi::Bounds Old = In.Entries[Index];
  if (isSame(Old, S.Entry))
    return;
  const bool IsCovered =
      S.Begin <= SlotBegin && SlotBegin + slotSize(In.Level) <= S.End;
  const bool IsAlone =
      isEmpty(Old) || (isCandidate(Old) && firstByte(Old) == S.Begin);
  if (IsCovered || (S.MayBeCandidate && IsAlone))
    return replace(In, Index, S.Entry);

  BoundsTable *Finer = linkedFrom(Old);
  if (!Finer)
    Finer = split(In, Index, SlotBegin);
  if (!Finer) {
    // There is no room for a finer table. A candidate may stay, since readers
    // compare the address with its bounds. Any other entry would now be wrong
    // for some of the slot's bytes, so the slot becomes unknown.
    if (!isCandidate(Old))
      replace(In, Index, {});
    return;
  }
  paint(*Finer, SlotBegin, S);
  // A page stays split: its table is large, and would soon be needed again.
  const abi::Bounds First = Finer->Entries.front();
  if (Finer->Level > GranuleLevel &&
      std::all_of(Finer->Entries.begin(), Finer->Entries.end(),
                  [&](abi::Bounds Entry) { return isSame(Entry, First); }))
    replace(In, Index, First);
}

ShadowTable::BoundsTable *ShadowTable::split(BoundsTable &In, size_t Index,
                                             uint64_t SlotBegin) {
  const unsigned Level = In.Level + 1;
  BoundsTable *Finer = create(Level);
  if (!Finer)
    return nullptr;
  const abi::Bounds Old = In.Entries[Index];
  if (isCandidate(Old)) {
    const uint64_t End = abi::paddedEnd(std::max(Old.Begin, Old.End));
    paint(*Finer, SlotBegin, {firstByte(Old), End, Old, true});
  } else {
    std::fill(Finer->Entries.begin(), Finer->Entries.end(), Old);
  }
  replace(In, Index,
          {abi::link(Finer->Address, Shifts[Level + 1],
                     Shifts[Level] - Shifts[Level + 1]),
           0});
  return Finer;
}

void ShadowTable::replace(BoundsTable &In, size_t Index, abi::Bounds Entry) {
  const abi::Bounds Old = In.Entries[Index];
  if (BoundsTable *Finer = linkedFrom(Old))
    retire(*Finer);
  // One word changes, so a running kernel cannot see a link half written.
  if (isLink(Entry))
    Entry.End = Old.End;
  assign(In, Index, Entry);
}

ShadowTable::BoundsTable *ShadowTable::pagesOf(uint64_t Address) {
  const uint64_t Region = abi::regionIndex(Address);
  BoundsTable *&Pages = PagesByRegion[Region];
  if (!Pages && Regions.Address) {
    Pages = create(0);
    if (Pages)
      assign(Regions, Region, Pages->Address - Regions.Address);
  }
  return Pages;
}

ShadowTable::BoundsTable *ShadowTable::linkedFrom(abi::Bounds Entry) {
  const uint64_t Address = abi::linkedTable(Entry.Begin);
  const bool IsCell = Entry.Begin == abi::link(Address, 0, 0);
  return isLink(Entry) && !IsCell ? &ByAddress.at(Address) : nullptr;
}

ShadowTable::BoundsTable *ShadowTable::create(unsigned Level) {
  const uint64_t Address = findRoom(Level);
  if (!Address)
    return nullptr;
  const size_t Count = slotCount(Level);
  ByLevel[Level].Dirty.insert(Address);
  return &(ByAddress[Address] = {Address, std::vector<abi::Bounds>(Count), 0,
                                 Count, Level});
}

uint64_t ShadowTable::findRoom(unsigned Level) {
  std::deque<Retired> &Waiting = ByLevel[Level].Waiting;
  if (Waiting.empty() || (Waiting.front().Number > SafeUpTo &&
                          Waiting.size() * bytesOf(Level) < MostWaitingBytes))
    return carve(bytesOf(Level));
  const uint64_t Address = Waiting.front().Address;
  Waiting.pop_front();
  return Address;
}

uint64_t ShadowTable::carve(size_t Bytes) {
  constexpr uint64_t ChunkSize = 2 << 20;
  if (SpareEnd - SpareBegin < Bytes) {
    const uint64_t More =
        Budget.allowsTables(ChunkSize) ? Gpu.allocate(ChunkSize) : 0;
    HasLackedRoom |= !More;
    if (!More)
      return 0;
    Budget.addTables(ChunkSize);
    SpareBegin = More;
    SpareEnd = More + ChunkSize;
  }
  return std::exchange(SpareBegin, SpareBegin + Bytes);
}

void ShadowTable::retire(BoundsTable &Old) {
  for (const abi::Bounds Entry : Old.Entries)
    if (BoundsTable *Finer = linkedFrom(Entry))
      retire(*Finer);
  const uint64_t Address = Old.Address;
  Lists &Own = ByLevel[Old.Level];
  if (Old.IsPublished)
    Own.Unlinked.push_back(Address);
  else
    Own.Waiting.push_front({Address, 0});
  Own.Dirty.erase(Address);
  ByAddress.erase(Address);
}

template <class Entry>
void ShadowTable::assign(Table<Entry> &In, size_t Index, Entry Value) {
  In.Entries[Index] = Value;
  if (In.DirtyBegin == In.DirtyEnd) {
    In.DirtyBegin = In.DirtyEnd = Index;
    if constexpr (std::is_same_v<Entry, abi::Bounds>)
      ByLevel[In.Level].Dirty.insert(In.Address);
  }
  In.DirtyBegin = std::min(In.DirtyBegin, Index);
  In.DirtyEnd = std::max(In.DirtyEnd, Index + 1);
}

template <class Entry> void ShadowTable::upload(Table<Entry> &Changed) {
  if (Changed.DirtyBegin != Changed.DirtyEnd)
    Gpu.write(Changed.Address + Changed.DirtyBegin * sizeof(Entry),
              &Changed.Entries[Changed.DirtyBegin],
              (Changed.DirtyEnd - Changed.DirtyBegin) * sizeof(Entry));
  Changed.DirtyBegin = Changed.DirtyEnd;
  Changed.IsPublished = true;
}

void ShadowTable::flush() {
  // A region only changes together with one of its pages.
  if (std::all_of(ByLevel.begin(), ByLevel.end(),
                  [](const Lists &Own) { return Own.Dirty.empty(); }))
    return;
  // A running kernel may follow a link at once, so finer tables go first.
  for (auto Own = ByLevel.rbegin(); Own != ByLevel.rend(); ++Own) {
    for (const uint64_t Address : std::exchange(Own->Dirty, {}))
      upload(ByAddress.at(Address));
    for (const uint64_t Address : std::exchange(Own->Unlinked, {}))
      Own->Waiting.push_back({Address, ++Retirements});
  }
  upload(Regions);
}

} // namespace cudasan
