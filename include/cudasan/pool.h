// Tells the sanitizer which bytes of a larger object are handed out.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_POOL_H
#define CUDASAN_POOL_H

#include <cstddef>
#include <type_traits>

// NOLINTNEXTLINE(readability-identifier-naming): cudaStream_t points to one.
struct CUstream_st;

// Without lines of their own, the calls are reported at the line that has them.
#if defined(__clang__) && !defined(__NVCC__)
#define CUDASAN_DETAIL_INLINED __attribute__((always_inline, nodebug)) inline
#else
#define CUDASAN_DETAIL_INLINED __attribute__((always_inline)) inline
#endif

#if defined(__CUDACC__) || defined(__CUDA__)
#define CUDASAN_DETAIL_MARK __host__ __device__ CUDASAN_DETAIL_INLINED
#else
#define CUDASAN_DETAIL_MARK CUDASAN_DETAIL_INLINED
#endif

#if defined(__CUDASAN__) && !defined(__NVCC__)
#define CUDASAN_DETAIL_MARKED
extern "C" {
#if defined(__CUDA_ARCH__)
/// The pass replaces these.
__device__ void *__cudasan_mark_live(const volatile void *, size_t);
__device__ void __cudasan_mark_dead(const volatile void *, size_t);
#endif
/// Merged calls would lose their lines.
__attribute__((nomerge)) void __cudasan_host_mark_live(const volatile void *,
                                                       size_t) noexcept;
__attribute__((nomerge)) void __cudasan_host_mark_dead(const volatile void *,
                                                       size_t) noexcept;
__attribute__((nomerge)) void __cudasan_host_mark_fresh(const volatile void *,
                                                        size_t,
                                                        CUstream_st *) noexcept;
/// Tells the runtime from the start that the program has these calls.
__attribute__((noinline, visibility("hidden"))) inline void
__cudasan_has_marks() {
  asm volatile("");
}
}
#endif

// NOLINTBEGIN(readability-identifier-naming): named as the standard library is.
namespace cudasan {

namespace detail {

template <typename T> CUDASAN_DETAIL_MARK T *marked(T *Pointer, size_t Bytes) {
#if !defined(CUDASAN_DETAIL_MARKED)
  (void)Bytes;
  return Pointer;
#elif defined(__CUDA_ARCH__)
  return static_cast<T *>(__cudasan_mark_live(Pointer, Bytes));
#else
  __cudasan_has_marks();
  __cudasan_host_mark_live(Pointer, Bytes);
  return Pointer;
#endif
}

template <typename Given, typename T>
CUDASAN_DETAIL_MARK T *assigned(Given &To, T *Value, std::true_type) {
  return To = Value;
}
template <typename Given, typename T>
CUDASAN_DETAIL_MARK T *assigned(Given &, T *Value, std::false_type) {
  return Value;
}

} // namespace detail

/// Makes \p Bytes bytes at \p Pointer an object of their own. Returns the
/// pointer that device code must go on with, and stores it in \p Pointer if
/// that is a variable.
template <typename Given>
CUDASAN_DETAIL_MARK auto mark_live(Given &&Pointer, size_t Bytes)
    -> decltype(detail::marked(Pointer, Bytes)) {
  using Result = decltype(detail::marked(Pointer, Bytes));
  return detail::assigned(Pointer, detail::marked(Pointer, Bytes),
                          std::is_assignable<Given, Result>());
}

/// mark_live for a block whose old contents no longer matter, in host code.
/// cuda-init overwrites them, after the work that \p Stream has been given, and
/// reports their use.
template <typename T>
CUDASAN_DETAIL_INLINED T *mark_fresh(T *Pointer, size_t Bytes,
                                     CUstream_st *Stream) {
#if defined(CUDASAN_DETAIL_MARKED)
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
  // cudaStreamPerThread.
  Stream = Stream ? Stream : reinterpret_cast<CUstream_st *>(2);
#endif
  __cudasan_has_marks();
  __cudasan_host_mark_fresh(Pointer, Bytes, Stream);
#else
  (void)Bytes;
  (void)Stream;
#endif
  return Pointer;
}

/// Puts \p Bytes bytes at \p Pointer off limits, until they are marked live.
CUDASAN_DETAIL_MARK void mark_dead(const volatile void *Pointer, size_t Bytes) {
#if !defined(CUDASAN_DETAIL_MARKED)
  (void)Pointer;
  (void)Bytes;
#elif defined(__CUDA_ARCH__)
  __cudasan_mark_dead(Pointer, Bytes);
#else
  __cudasan_has_marks();
  __cudasan_host_mark_dead(Pointer, Bytes);
#endif
}

} // namespace cudasan
// NOLINTEND(readability-identifier-naming)

#undef CUDASAN_DETAIL_INLINED
#undef CUDASAN_DETAIL_MARK
#undef CUDASAN_DETAIL_MARKED

#endif
