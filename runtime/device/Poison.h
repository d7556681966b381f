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
  const auto *Words =
      reinterpret_cast<const uint32_t *>(Address & ~uint64_t{15});
  unsigned Large = 0;
  for (unsigned I = 0; I < 4; ++I) {
    if (I == Address / sizeof *Words % 4)
      continue;
    if (Words[I] == abi::Poison)
      return false;
    Large += Words[I] + Small >= 2 * Small;
  }
  return Large != 0;
}

} // namespace cudasan::device

#endif
