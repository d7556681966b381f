// Reads the shadow. Free of GPU builtins, so that it also runs on the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_SHADOW_H
#define CUDASAN_RUNTIME_DEVICE_SHADOW_H

#include "cudasan/ABI/Core.h"

namespace cudasan::device {

constexpr abi::Bounds Unbounded = {0, INT64_MAX};

/// The object that the shadow holds for \p Address, which may lie outside it.
/// \p Memory supplies `load<T>(Table, Index)`.
template <class Memory>
abi::Bounds entryAt(const abi::Context &Context, int64_t Address) {
  const auto Region = static_cast<uint32_t>(Address >> abi::RegionShift);
  const auto Page = static_cast<uint32_t>(Address >> abi::PageShift);
  const uint64_t Pages =
      Context.Shadow + Memory::template load<uint64_t>(
                           Context.Shadow, Region & Context.RegionMask);
  auto Entry =
      Memory::template load<abi::Bounds>(Pages, Page & Context.PageMask);
  while (Entry.Begin < 0)
    Entry = Memory::template load<abi::Bounds>(
        abi::linkedTable(Entry.Begin), abi::linkedIndex(Entry.Begin, Address));
  return Entry;
}

template <class Memory>
abi::Bounds lookUp(const abi::Context &Context, int64_t Address) {
  const abi::Bounds Entry = entryAt<Memory>(Context, Address);
  return {Entry.Begin, Entry.End & ~abi::EndFlags};
}

/// Real code passes pointers that are biased into a neighbour, so a root's
/// bounds convict only when the root is the base of a live object with padding.
template <class Memory>
bool isFinal(const abi::Context &Context, abi::Bounds OfRoot, int64_t Root) {
  const int64_t Size = OfRoot.End - OfRoot.Begin;
  if (Size <= 0 ||
      static_cast<uint64_t>(Root - OfRoot.Begin) > (Size & Context.StrictMask))
    return false;
  // The host may have given bounds that the shadow has dropped since.
  return Context.StrictMask || entryAt<Memory>(Context, Root).End == OfRoot.End;
}

/// Whether \p Address is beyond the tensor that starts at \p Root. An access
/// before it may be through the end of the previous one.
template <class Memory>
bool overflowsTensor(const abi::Context &Context, abi::Bounds OfRoot,
                     int64_t Root, int64_t Address) {
  return Root == OfRoot.Begin && Address >= Root &&
         entryAt<Memory>(Context, Root).End == (OfRoot.End | abi::EndFlags);
}

/// The bounds of whatever lies at \p Address, padding and freed objects too.
template <class Memory>
abi::Bounds boundsAt(const abi::Context &Context, int64_t Address) {
  const abi::Bounds Found = lookUp<Memory>(Context, Address);
  // A freed object has its ends swapped, so each test tries both.
  const bool IsPastBegin = Address >= Found.Begin || Address >= Found.End;
  const int64_t Granule = Address & -(int64_t{1} << abi::GranuleShift);
  const int64_t Unpadded = Granule - abi::MinPadding;
  const bool IsBeforePaddedEnd = Unpadded < Found.Begin || Unpadded < Found.End;
  return IsPastBegin && IsBeforePaddedEnd ? Found : Unbounded;
}

/// Widens \p Live to the live object at \p Address, where constant offsets
/// from one pointer may well reach: the blocks of a pool have no padding.
template <class Memory>
void reachTo(const abi::Context &Context, abi::Bounds &Live, int64_t Address) {
  if (Live.Begin >= Live.End || (Address >= Live.Begin && Address < Live.End) ||
      !(entryAt<Memory>(Context, Live.Begin).End & abi::UnpaddedFlag))
    return;
  const abi::Bounds Other = boundsAt<Memory>(Context, Address);
  if (Address < Other.Begin || Address >= Other.End)
    return;
  if (Address < Live.Begin)
    Live.Begin = Other.Begin;
  else
    Live.End = Other.End;
}

} // namespace cudasan::device

#endif
