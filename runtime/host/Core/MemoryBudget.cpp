// Limits the device memory that padding and the shadow take from the program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "MemoryBudget.h"

#include <algorithm>

namespace cudasan {

uint64_t MemoryBudget::defaultFor(uint64_t DeviceMemory) {
  constexpr uint64_t Least = 128 << 20;
  return std::max(Least, DeviceMemory / 100 & -abi::PageSize);
}

uint64_t MemoryBudget::footprint(const Allocation &A) {
  constexpr uint64_t Granule = 1 << abi::GranuleShift;
  const uint64_t Size = (A.paddedSize() + Granule - 1) & -Granule;
  if (A.From != Source::Plain || !Size)
    return Size;
  return Size <= abi::PageSize / 2
             ? abi::PageSize / (abi::PageSize / Size)
             : (Size + abi::PageSize - 1) & -abi::PageSize;
}

uint64_t MemoryBudget::costOf(const Allocation &A) {
  Allocation Bare = {A.Begin, A.Size};
  Bare.From = A.From;
  Bare.IsPadded = false;
  return footprint(A) - footprint(Bare);
}

bool MemoryBudget::allowsPadding(const Allocation &A, bool MayCost) const {
  const uint64_t Cost = costOf(A);
  return !Cost || (MayCost && Padding[accountOf(A)] + Cost <= Bytes / 2 &&
                   (accountOf(A) || Cost <= unspent()));
}

} // namespace cudasan
