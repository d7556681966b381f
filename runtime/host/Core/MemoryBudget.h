// Limits the device memory that padding and the shadow take from the program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_MEMORYBUDGET_H
#define CUDASAN_RUNTIME_HOST_CORE_MEMORYBUDGET_H

#include "Allocation.h"

#include <array>

namespace cudasan {

/// The program is told of free memory as if the whole budget were spent. So
/// whatever cudaMemGetInfo promises can be had, and what it reports moves only
/// with the program's own allocations.
class MemoryBudget {
public:
  explicit MemoryBudget(uint64_t Bytes) : Bytes(Bytes) {}
  static uint64_t defaultFor(uint64_t DeviceMemory);

  /// What the driver sets aside for \p A. It packs blocks of up to 1 MiB into
  /// 2 MiB pages, and gives larger ones whole pages. A pool packs them all.
  static uint64_t footprint(const Allocation &A);

  /// Padding is free unless it crosses into another granule or page. Where it
  /// does, it may take half of the budget, so that the shadow has the rest.
  bool allowsPadding(const Allocation &A, bool MayCost = true) const;
  void add(const Allocation &A) { Padding[accountOf(A)] += costOf(A); }
  void remove(const Allocation &A) { Padding[accountOf(A)] -= costOf(A); }

  /// Without its first tables, the shadow would know nothing at all.
  bool allowsTables(uint64_t More) const {
    return !Tables || More <= unspent();
  }
  void addTables(uint64_t More) { Tables += More; }

  uint64_t unspent() const {
    return Bytes - std::min(Bytes, Padding[0] + Tables);
  }

private:
  static uint64_t costOf(const Allocation &A);
  /// Account 0 is device memory's. Pinned and managed memory share account 1,
  /// which has the same limit, and is not taken off the free memory.
  static size_t accountOf(const Allocation &A) {
    return A.Kind != MemoryKind::Device;
  }

  uint64_t Bytes;
  std::array<uint64_t, 2> Padding = {};
  uint64_t Tables = 0;
};

} // namespace cudasan

#endif
