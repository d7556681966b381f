// Hands out parts of address ranges, and keeps no state inside them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_RANGEALLOCATOR_H
#define CUDASAN_RUNTIME_CPU_RANGEALLOCATOR_H

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace cudasan::cpu {

/// Best fit. An unchecked kernel that overruns its memory cannot corrupt it.
class RangeAllocator {
public:
  /// Makes a range available: a new one, or one that take() returned.
  void give(uint64_t Begin, uint64_t Size);
  /// Returns 0 if nothing fits. \p Alignment is a power of two.
  uint64_t take(uint64_t Size, uint64_t Alignment);
  /// Returns the ends of all available ranges, by their starts.
  std::map<uint64_t, uint64_t> takeAll() {
    BySize.clear();
    return std::exchange(EndByBegin, {});
  }

private:
  void insert(uint64_t Begin, uint64_t End);
  void remove(uint64_t Begin, uint64_t End);

  std::map<uint64_t, uint64_t> EndByBegin;
  std::set<std::pair<uint64_t, uint64_t>> BySize;
};

} // namespace cudasan::cpu

#endif
