// Allocations by address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_ALLOCATIONTABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_ALLOCATIONTABLE_H

#include "Allocation.h"
#include "host/Support/Invariants.h"

#include <map>

namespace cudasan {

/// The padded extents of its entries do not overlap.
class AllocationTable {
public:
  AllocationRef insert(const Allocation &A) {
    CUDASAN_CHECK(!overlapping(A.Begin, A.paddedEnd()));
    const auto New = std::make_shared<Allocation>(A);
    New->Self = New;
    TotalBytes += A.Size;
    return ByAddress[A.Begin] = New;
  }
  void erase(uint64_t Begin) {
    if (const auto Old = ByAddress.extract(Begin))
      TotalBytes -= Old.mapped()->Size;
  }
  uint64_t totalBytes() const { return TotalBytes; }

  /// The last allocation whose padded extent meets [Begin, End).
  const Allocation *overlapping(uint64_t Begin, uint64_t End) const {
    const auto After = ByAddress.lower_bound(End);
    if (After == ByAddress.begin())
      return nullptr;
    const Allocation &Last = *std::prev(After)->second;
    return Last.paddedEnd() > Begin ? &Last : nullptr;
  }
  const Allocation *containing(uint64_t Address) const {
    return overlapping(Address, Address + 1);
  }
  /// The first allocation that starts above \p Address.
  const Allocation *after(uint64_t Address) const {
    const auto Next = ByAddress.upper_bound(Address);
    return Next == ByAddress.end() ? nullptr : Next->second.get();
  }

  auto begin() const { return ByAddress.begin(); }
  auto end() const { return ByAddress.end(); }

private:
  std::map<uint64_t, AllocationRef> ByAddress;
  uint64_t TotalBytes = 0;
};

} // namespace cudasan

#endif
