// Wraps the batched copies of both APIs, which the CPU device lacks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Driver.h"
#include "Checked.h"

using namespace cudasan;

#if CUDART_VERSION >= 12080
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync

namespace {

/// CUDA 13 dropped an argument before the stream, and a program may link either
/// version. One argument too many does no harm.
cudaStream_t chooseStream(int Version, cudaStream_t Since13,
                          cudaStream_t Before13, cudaStream_t Default) {
  cudaStream_t Stream = Version >= 13000 ? Since13 : Before13;
  return Stream ? Stream : Default;
}

} // namespace

// clang-format off
#define CUDASAN_BATCHES_ON(Default, Prefix, Suffix, Version)                   \
  CUDASAN_CHECKED(Prefix##MemcpyBatchAsync##Suffix, Prefix##MemcpyBatchAsync,  \
    chooseStream(Version, Eighth, Ninth, Default), true,                       \
    (uint64_t *To, uint64_t *From, size_t *Sizes, size_t Count, void *Hints,   \
     size_t *HintStarts, size_t HintCount, cudaStream_t Eighth,                \
     cudaStream_t Ninth),                                                      \
    (To, From, Sizes, Count, Hints, HintStarts, HintCount, Eighth, Ninth),     \
    copyBatch(To, From, Sizes, Count))                                         \
  CUDASAN_CHECKED(Prefix##Memcpy3DBatchAsync##Suffix,                          \
    Prefix##Memcpy3DBatchAsync, chooseStream(Version, Fourth, Fifth, Default), \
    true,                                                                      \
    (size_t Count, void *Operations, uint64_t Third, cudaStream_t Fourth,      \
     cudaStream_t Fifth),                                                      \
    (Count, Operations, Third, Fourth, Fifth), copy3DBatch(Operations, Count))
#define CUDASAN_BATCHES(Prefix, Suffix, Version)                               \
  CUDASAN_BATCHES_ON(cudaStreamLegacy, Prefix, Suffix, Version)                \
  CUDASAN_BATCHES_ON(cudaStreamPerThread, Prefix, Suffix##_ptsz, Version)
// clang-format on

#define CUDASAN_COPY_RESULT cudaError_t
#define CUDASAN_COPY_REAL CUDASAN_REAL
// A program may link a version that has no batches.
#pragma weak __real_cudaMemcpyBatchAsync
#pragma weak __real_cudaMemcpyBatchAsync_ptsz
#pragma weak __real_cudaMemcpy3DBatchAsync
#pragma weak __real_cudaMemcpy3DBatchAsync_ptsz
CUDASAN_BATCHES(cuda, , runtimeVersion())

#undef CUDASAN_COPY_RESULT
#undef CUDASAN_COPY_REAL
#define CUDASAN_COPY_RESULT CUresult
#define CUDASAN_COPY_REAL(Symbol) CUDASAN_DRIVER_AS(__real_##Symbol, #Symbol)
CUDASAN_BATCHES(cu, , 12080)
CUDASAN_BATCHES(cu, _v2, 13000)
#endif
