// Keeps one device's shadow, which maps addresses to objects, from a host copy.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ShadowTable.h"

#include <algorithm>
#include <utility>

namespace cudasan {
namespace {

constexpr uint64_t PageSize = uint64_t{1} << abi::PageShift;
constexpr uint64_t GranuleSize = uint64_t{1} << abi::GranuleShift;

uint64_t firstByte(abi::Bounds Entry) {
  return std::min(Entry.Begin, Entry.End);
}
uint64_t paddedEnd(abi::Bounds Entry) {
  return abi::paddedEnd(std::max(Entry.Begin, Entry.End));
}
bool isEmpty(abi::Bounds Entry) { return !Entry.Begin && !Entry.End; }
bool hasGranules(abi::Bounds Entry) { return Entry.Begin < 0; }

} // namespace

ShadowTable::ShadowTable(Device &Gpu) : Gpu(Gpu) {
  if (!create(NoPages, abi::PagesPerRegion) ||
      !create(Regions, abi::RegionCount))
    return;
  for (uint64_t Region = 0; Region < abi::RegionCount; ++Region)
    assign(Regions, Region, NoPages.Address - Regions.Address);
  // Null is entered as an object that is always freed.
  replace(0, abi::NullLimit, {abi::NullLimit, 0});
  flush();
}

void ShadowTable::describe(abi::Context &ForModules) const {
  if (!Regions.Address)
    return;
  ForModules.Shadow = Regions.Address;
  ForModules.RegionMask = abi::RegionCount - 1;
  ForModules.PageMask = abi::PagesPerRegion - 1;
}

void ShadowTable::set(const Allocation &A) {
  abi::Bounds Entry = {static_cast<int64_t>(A.Begin),
                       static_cast<int64_t>(A.end())};
  if (A.FreedBy)
    std::swap(Entry.Begin, Entry.End);
  replace(A.Begin, A.paddedEnd(), Entry);
}

void ShadowTable::erase(const Allocation &A) {
  replace(A.Begin, A.paddedEnd(), {});
}

void ShadowTable::replace(uint64_t Begin, uint64_t End, abi::Bounds Entry) {
  for (uint64_t Page = Begin & -PageSize; Page < End; Page += PageSize) {
    BoundsTable *Pages = pagesOf(Page);
    if (!Pages)
      continue;
    const abi::Bounds Old = Pages->Entries[abi::pageIndex(Page)];
    if (!hasGranules(Old) && (isEmpty(Old) || firstByte(Old) == Begin))
      assign(*Pages, abi::pageIndex(Page), Entry);
    else if (BoundsTable *Granules = granulesOf(*Pages, Page))
      fill(*Granules, Page, Begin, End, Entry);
  }
}

void ShadowTable::fill(BoundsTable &Granules, uint64_t Page, uint64_t Begin,
                       uint64_t End, abi::Bounds Entry) {
  End = std::min(End, Page + PageSize);
  for (uint64_t At = std::max(Begin, Page) & -GranuleSize; At < End;
       At += GranuleSize)
    assign(Granules, abi::granuleIndex(At), Entry);
}

ShadowTable::BoundsTable *ShadowTable::pagesOf(uint64_t Address) {
  const uint64_t Region = abi::regionIndex(Address);
  BoundsTable &Pages = PagesByRegion[Region];
  if (!Pages.Address) {
    if (!Regions.Address || !create(Pages, abi::PagesPerRegion))
      return nullptr;
    assign(Regions, Region, Pages.Address - Regions.Address);
  }
  return &Pages;
}

/// Splits the page if it has one object so far. It stays split.
ShadowTable::BoundsTable *ShadowTable::granulesOf(BoundsTable &Pages,
                                                  uint64_t Page) {
  const abi::Bounds Old = Pages.Entries[abi::pageIndex(Page)];
  if (hasGranules(Old))
    return &GranulesByAddress.at(abi::linkedTable(Old.Begin));

  BoundsTable New;
  if (!create(New, abi::GranulesPerPage))
    return nullptr;
  BoundsTable &Granules = GranulesByAddress[New.Address] = std::move(New);
  fill(Granules, Page, firstByte(Old), paddedEnd(Old), Old);
  // A running kernel may follow the link at once, so the table goes first. One
  // word changes, so the entry cannot be seen half written.
  upload(Granules);
  assign(Pages, abi::pageIndex(Page),
         {abi::link(Granules.Address, abi::GranuleShift,
                    abi::PageShift - abi::GranuleShift),
          Old.End});
  return &Granules;
}

template <class Entry>
bool ShadowTable::create(Table<Entry> &New, size_t Count) {
  const size_t Bytes = Count * sizeof(Entry);
  if (SpareEnd - SpareBegin < Bytes) {
    const uint64_t More = Gpu.allocate(PageSize);
    if (!More)
      return false;
    SpareBegin = More;
    SpareEnd = More + PageSize;
  }
  New.Address = std::exchange(SpareBegin, SpareBegin + Bytes);
  New.Entries.resize(Count);
  Gpu.write(New.Address, New.Entries.data(), Bytes);
  return true;
}

template <class Entry>
void ShadowTable::assign(Table<Entry> &In, size_t Index, Entry Value) {
  In.Entries[Index] = Value;
  if (In.DirtyBegin == In.DirtyEnd) {
    In.DirtyBegin = In.DirtyEnd = Index;
    if constexpr (std::is_same_v<Entry, abi::Bounds>)
      Dirty.push_back(&In);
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
}

void ShadowTable::flush() {
  // A region only changes together with one of its pages.
  if (Dirty.empty())
    return;
  for (BoundsTable *Changed : Dirty)
    upload(*Changed);
  Dirty.clear();
  upload(Regions);
  Gpu.finishWrites();
}

} // namespace cudasan
