// The addresses and pages behind the CPU device's allocations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_ARENA_H
#define CUDASAN_RUNTIME_CPU_API_ARENA_H

#include "cpu/RangeAllocator.h"

#include <memory>

namespace cudasan::cpu {

/// Pages cost nothing until they are touched.
class Arena {
public:
  /// The memory is given back with its last reference.
  using Storage = std::shared_ptr<void>;

  static constexpr uint64_t Alignment = 512;

  /// Null if the system has no room.
  Storage take(uint64_t Size);
  /// Gives the system the addresses of pages on which no block is left.
  void trim();
  /// Lets the system have the pages of memory whose contents do not matter.
  static void discard(void *Begin, uint64_t Size);

  /// Keeps a range that has been given back from being used again.
  static bool reserve(uint64_t Begin, uint64_t Size);
  static void unreserve(uint64_t Begin, uint64_t Size);

private:
  RangeAllocator SmallBlocks;
};

} // namespace cudasan::cpu

#endif
