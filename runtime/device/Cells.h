// Reads and replaces cells whole, while other threads do the same.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_CELLS_H
#define CUDASAN_RUNTIME_DEVICE_CELLS_H

#include "Hardware.h"
#include "cudasan/CheckerABI.h"

namespace cudasan::device {

inline bool operator==(abi::Cell A, abi::Cell B) {
  return A.Key == B.Key && A.Contents == B.Contents;
}

inline abi::Cell loadCell(Global<abi::Cell> *From) {
  using Pair = uint64_t __attribute__((ext_vector_type(2)));
  const Pair Both = *reinterpret_cast<Global<volatile Pair> *>(From);
  return {Both.x, Both.y};
}

inline void storeCell(Global<abi::Cell> *To, abi::Cell Value) {
  using Pair = uint64_t __attribute__((ext_vector_type(2)));
  *reinterpret_cast<Global<volatile Pair> *>(To) =
      Pair{Value.Key, Value.Contents};
}

/// Without wide atomics, these contents mark a cell that is being exchanged.
constexpr uint64_t BeingExchanged = ~0ULL;

/// The load for a cell that is given to exchangeCell.
inline abi::Cell loadSettledCell(Global<abi::Cell> *From) {
  // New memory may look like the mark, and would never settle.
  constexpr int MostLoads = 16;
#pragma nounroll
  for (int Loads = 0; Loads < MostLoads; ++Loads)
    if (const abi::Cell Found = loadCell(From);
        __cudasan_has_wide_atomics() || Found.Contents != BeingExchanged)
      return Found;
  return {};
}

/// Of two threads that do this at once, one gets the other's value.
inline abi::Cell exchangeCell(Global<abi::Cell> *In, abi::Cell Value) {
  if (__cudasan_has_wide_atomics()) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Watomic-alignment"
    return __builtin_bit_cast(
        abi::Cell,
        __atomic_exchange_n(reinterpret_cast<Global<__uint128_t> *>(In),
                            __builtin_bit_cast(__uint128_t, Value),
                            __ATOMIC_RELAXED));
#pragma clang diagnostic pop
  }

  const uint32_t Lanes = __nvvm_activemask();
  abi::Cell Old = loadCell(In);
  const bool IsFirst =
      Old.Contents != BeingExchanged &&
      __atomic_compare_exchange_n(&In->Contents, &Old.Contents, BeingExchanged,
                                  false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  if (IsFirst)
    storeCell(In, Value);
  // Otherwise the lanes that wait might run before the one that they wait for.
  __nvvm_bar_warp_sync(Lanes);
  if (!IsFirst) {
    Old = loadSettledCell(In);
    storeCell(In, Value);
  }
  return Old;
}

} // namespace cudasan::device

#endif
