// What CUDA programs may use of cudasan. Needs no flag and no library.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CUDASAN_H
#define CUDASAN_CUDASAN_H

#include "pool.h"
#include "view.h"

#include <type_traits>

/// Turns off the checks of the accesses written in one function.
#if defined(__clang__) && defined(__CUDA__) && defined(__CUDA_ARCH__)
#define CUDASAN_NO_SANITIZE __attribute__((disable_sanitizer_instrumentation))
#else
#define CUDASAN_NO_SANITIZE
#endif

#if defined(__CUDACC__)
#define CUDASAN_DETAIL_INLINE __host__ __device__ __forceinline__
#else
#define CUDASAN_DETAIL_INLINE inline
#endif

namespace cudasan {

/// Forces the bytes of \p Value to be computed although nothing uses them.
template <typename T> CUDASAN_DETAIL_INLINE void keep(const T &Value) {
  // Not is_trivially_copyable, which would refuse __half2.
  static_assert(std::is_trivially_destructible<T>::value,
                "cudasan::keep sees an object's bytes, not what it owns");
#if defined(__CUDA_ARCH__)
  constexpr unsigned Count = (sizeof(T) + 3) / 4;
  unsigned Words[Count] = {};
  const void *Bytes = const_cast<const typename std::remove_cv<T>::type *>(
      __builtin_addressof(Value));
  // Without the alignment, nvcc would load a value in memory byte by byte.
  __builtin_memcpy(Words, __builtin_assume_aligned(Bytes, alignof(T)),
                   sizeof(T));

  // An empty asm stops LLVM but not ptxas, which also moves a computation
  // under any condition that does not depend on it. So each word decides
  // whether an event fires. None does: the mask is the sign of a size, a zero
  // that only the launch knows. Words are not combined, as they could cancel.
#pragma unroll
  for (unsigned I = 0; I < Count; ++I)
    asm volatile("{ .reg .b32 mask; .reg .pred fire;\n\t"
                 "mov.u32 mask, %%dynamic_smem_size;\n\t"
                 "shr.s32 mask, mask, 31;\n\t"
                 "and.b32 mask, mask, %0;\n\t"
                 "setp.ne.u32 fire, mask, 0;\n\t"
                 "@fire pmevent 15; }"
                 :
                 : "r"(Words[I]));
#else
  asm volatile("" : : "m"(Value));
#endif
}

} // namespace cudasan

#undef CUDASAN_DETAIL_INLINE

#endif
