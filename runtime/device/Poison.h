// Fills new memory with poison, and tells that from data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_POISON_H
#define CUDASAN_RUNTIME_DEVICE_POISON_H

#include "Thread.h"

namespace cudasan::device {

/// Thread \p Index of \p Count does its share. Only whole words are filled.
inline void fillWithPoison(uint64_t Begin, uint64_t Size, uint32_t Index,
                           uint32_t Count) {
  constexpr uint64_t Word = sizeof abi::Poison;
#pragma nounroll
  for (uint64_t At = __builtin_align_up(Begin, Word) + Index * Word;
       Begin && At + Word <= Begin + Size; At += Count * Word)
    *reinterpret_cast<uint32_t *>(At) = abi::Poison;
}

/// One random integer in 2^32 equals the poison, and a kernel can read that
/// many in a second. But its neighbours are then not poison, nor all small.
inline bool mayBeRandomData(uint64_t Address) {
  constexpr uint32_t Small = 1U << 24;
  constexpr uint64_t Word = sizeof abi::Poison;
  // Memory of every kind is handed out in multiples of this.
  constexpr uint64_t Line = 128;
  bool HasLarge = false;
  constexpr int Steps[] = {-2, -1, 1, 2};
  for (const int Step : Steps) {
    const uint64_t At = (Address & -Word) + Step * Word;
    const uint32_t Near = At / Line == Address / Line
                              ? *reinterpret_cast<const uint32_t *>(At)
                              : 0;
    if (Near == abi::Poison)
      return false;
    HasLarge |= Near + Small >= 2 * Small;
  }
  return HasLarge;
}

} // namespace cudasan::device

#endif
