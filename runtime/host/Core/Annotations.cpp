// What NVTX's handles and pointers stand for: heaps, and regions in them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Annotations.h"

namespace cudasan {
namespace {

constexpr unsigned DepthShift = 48;

std::pair<uint64_t, uint16_t> keyOf(uint64_t Handle) {
  return {Handle % (uint64_t{1} << DepthShift), Handle >> DepthShift};
}

/// Removes the entries that start in [Begin, End) and that \p Goes accepts.
template <class Index, class Predicate>
void eraseWhere(Index &From, uint64_t Begin, uint64_t End, Predicate Goes) {
  for (auto Next = From.lower_bound({Begin, 0});
       Next != From.end() && Next->first.first < End;)
    Next = Goes(Next->second) ? From.erase(Next) : std::next(Next);
}

template <class Index> auto innermostAt(Index &In, uint64_t Begin) {
  const auto After = In.upper_bound({Begin, UINT16_MAX});
  return After != In.begin() && std::prev(After)->first.first == Begin
             ? std::prev(After)
             : In.end();
}

} // namespace

uint64_t Annotations::insert(Index &In, uint64_t Begin, Entry New) {
  const auto Outer = innermostAt(In, Begin);
  const uint16_t Depth =
      Outer == In.end() ? 0 : std::min(Outer->first.second + 1, INT16_MAX + 0);
  In[{Begin, Depth}] = std::move(New);
  return Begin | uint64_t{Depth} << DepthShift;
}

PartRef Annotations::blockIfFree(uint64_t Begin, uint64_t End,
                                 const HostCall *By) {
  bool IsOffLimits = false;
  Map.bytes().forEach(Begin, End, [&](uint64_t, uint64_t, const PartRef &P) {
    IsOffLimits |= P && !P->isLive();
  });
  return IsOffLimits ? Map.addBlock(Begin, End, By) : nullptr;
}

uint64_t Annotations::addHeap(uint64_t Begin, uint64_t End, PartRef Pool,
                              const HostCall *By) {
  if (!Pool)
    Pool = blockIfFree(Begin, End, By);
  return insert(Heaps, Begin, {End, ProcessWide, std::move(Pool)});
}

void Annotations::removeHeap(uint64_t Handle, const HostCall *By) {
  const auto Found = Heaps.find(keyOf(Handle));
  if (Found == Heaps.end())
    return;
  const Entry Gone = Found->second;
  Heaps.erase(Found);
  eraseWhere(Regions, keyOf(Handle).first, Gone.End,
             [&](const Entry &E) { return E.Heap == Handle; });
  release(Gone, By);
}

void Annotations::resetHeap(uint64_t Handle, const HostCall *By) {
  const auto Found = Heaps.find(keyOf(Handle));
  if (Found == Heaps.end() && Handle != ProcessWide)
    return;
  std::vector<Entry> Gone;
  eraseWhere(Regions, keyOf(Handle).first,
             Handle == ProcessWide ? UINT64_MAX : Found->second.End,
             [&](const Entry &E) {
               if (E.Heap == Handle)
                 Gone.push_back(E);
               return E.Heap == Handle;
             });
  for (const Entry &Region : Gone)
    release(Region, By);
}

bool Annotations::leavesHeap(uint64_t Handle, uint64_t Begin,
                             uint64_t End) const {
  const auto Found = Heaps.find(keyOf(Handle));
  return Found != Heaps.end() &&
         (Begin < Found->first.first || End > Found->second.End);
}

uint64_t Annotations::addRegion(uint64_t Heap, uint64_t Begin, uint64_t End,
                                const HostCall *By) {
  return insert(Regions, Begin, {End, Heap, blockIfFree(Begin, End, By)});
}

void Annotations::resizeRegion(uint64_t Begin, uint64_t End,
                               const HostCall *By) {
  const auto Found = innermostAt(Regions, Begin);
  if (Found == Regions.end())
    return;
  Entry &Region = Found->second;
  Region.End = End;
  if (Region.Own && Region.Own->isLive())
    Map.resize(Region.Own, End);
  else
    Region.Own = blockIfFree(Begin, End, By);
}

Annotations::Index::iterator Annotations::findRegion(Reference Which) {
  return Which.IsHandle ? Regions.find(keyOf(Which.Value))
                        : innermostAt(Regions, Which.Value);
}

bool Annotations::removeRegion(Reference Which, const HostCall *By) {
  const auto Found = findRegion(Which);
  if (Found == Regions.end())
    return false;
  release(Regions.extract(Found).mapped(), By);
  return true;
}

void Annotations::nameRegion(Reference Which, std::string Name) {
  if (const auto Found = findRegion(Which);
      Found != Regions.end() && Found->second.Own)
    Found->second.Own->Name = std::move(Name);
}

void Annotations::release(const Entry &Gone, const HostCall *By) {
  if (!Gone.Own)
    return;
  dropAllWithin(*Gone.Own);
  if (Gone.Own->IsPool)
    Map.removePool(*Gone.Own);
  else if (Gone.Own->isLive())
    Map.release(Gone.Own, By);
}

void Annotations::dropAllWithin(const Part &Outer) {
  for (Index *In : {&Heaps, &Regions})
    eraseWhere(*In, Outer.Begin, Outer.End,
               [&](const Entry &E) { return E.Own && E.Own->isWithin(Outer); });
}

void Annotations::forget(uint64_t Begin, uint64_t End) {
  for (Index *In : {&Heaps, &Regions})
    eraseWhere(*In, Begin, End, [](const Entry &) { return true; });
}

} // namespace cudasan
