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

  /// Takes addresses with no memory behind them: at \p Hint if those are free,
  /// and otherwise at a multiple of \p Multiple. Returns 0 on failure.
  static uint64_t reserve(uint64_t Hint, uint64_t Size, uint64_t Multiple);
  static void unreserve(uint64_t Begin, uint64_t Size);

  /// Memory that can appear at several addresses. Null if there is no room.
  static Storage takeAliasable(uint64_t Size);
  /// Makes such memory appear at reserved addresses, with no access allowed.
  static bool alias(void *Pages, void *At, uint64_t Size);
  /// Undoes that, and leaves the addresses reserved.
  static bool unalias(void *At, uint64_t Size);

private:
  RangeAllocator SmallBlocks;
};

} // namespace cudasan::cpu

#endif
