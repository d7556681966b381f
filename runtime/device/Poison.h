// Fills new memory with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_POISON_H
#define CUDASAN_RUNTIME_DEVICE_POISON_H

#include "Hardware.h"
#include "cudasan/ABI/Values.h"

namespace cudasan::device {

/// Thread \p Index of \p Count does its share.
inline void fillWithPoison(uint64_t Begin, uint64_t Size, uint32_t Index,
                           uint32_t Count) {
  const uint64_t End = Begin ? Begin + Size : 0;
  const uint64_t First = __builtin_align_up(Begin, abi::WordSize);
#pragma nounroll
  for (uint64_t At = First + Index * abi::WordSize; At + abi::WordSize <= End;
       At += Count * abi::WordSize)
    *reinterpret_cast<uint32_t *>(At) = abi::Poison;
  if (Index || (Begin | Size) % abi::WordSize == 0)
    return;
  // The words at its two ends may hold other variables too.
#pragma nounroll
  for (uint64_t At = Begin; At < End; ++At) {
    if (At == First && First <= (End & -abi::WordSize))
      At = End & -abi::WordSize;
    if (At < End)
      *reinterpret_cast<uint8_t *>(At) = abi::Poison >> At % abi::WordSize * 8;
  }
}

} // namespace cudasan::device

#endif
