// What generated programs call. elements.py models its arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_FUZZ_SUPPORT_H
#define CUDASAN_TEST_FUZZ_SUPPORT_H

#include <cudasan/view.h>

enum class Memory { Device, Managed, Pinned, StreamOrdered };

struct Program {
  using Entry = unsigned (*)(unsigned *Sums, int Bug);
  Program(long Seed, Entry Run);
};

void check(cudaError_t Error);
void *upload(Memory Kind, const void *Contents, size_t Bytes);
/// The result is valid until the next use of scratch().
void *download(const void *From, size_t Bytes);
void release(Memory Kind, void *Pointer);
/// Frees, and makes an allocation that could take the same address.
void replace(Memory Kind, void *Pointer, size_t Bytes);
void *symbolAddress(const void *Symbol);
void *scratch();
/// Digests the threads' sums, or ends the process if the kernel was stopped.
unsigned finishKernel(const unsigned *Sums, int Threads);

namespace {

#define ANYWHERE __host__ __device__ inline

using Wide = unsigned long long;

template <typename T> ANYWHERE T make(unsigned W) { return T(W); }
template <> ANYWHERE float make(unsigned W) { return W & 0xFFFF; }
template <> ANYWHERE Wide make(unsigned W) { return W | Wide(W + 1) << 32; }
template <> ANYWHERE uint2 make(unsigned W) { return {W, W + 1}; }
template <> ANYWHERE uint3 make(unsigned W) { return {W, W + 1, W + 2}; }
template <> ANYWHERE uint4 make(unsigned W) { return {W, W + 1, W + 2, W + 3}; }

template <typename T> ANYWHERE unsigned fold(T V) { return unsigned(V); }
ANYWHERE unsigned fold(Wide V) { return V + 2 * (V >> 32); }
ANYWHERE unsigned fold(uint2 V) { return V.x + 2 * V.y; }
ANYWHERE unsigned fold(uint3 V) { return V.x + 2 * V.y + 3 * V.z; }
ANYWHERE unsigned fold(uint4 V) { return V.x + 2 * V.y + 3 * V.z + 4 * V.w; }

ANYWHERE unsigned mix(unsigned Sum, unsigned Value) { return Sum * 31 + Value; }

template <typename T> ANYWHERE void fill(T *P, int Length, unsigned First) {
  for (int I = 0; I < Length; ++I)
    P[I] = make<T>(First + 7 * I);
}

/// Unrolling these loops would take most of the compile time.
template <typename T>
ANYWHERE unsigned digest(unsigned Sum, const T *P, int Length) {
#pragma nounroll
  for (int I = 0; I < Length; ++I)
    Sum = mix(Sum, fold(P[I]));
  return Sum;
}

template <typename T>
__device__ void fillTogether(T *P, int Length, unsigned First) {
#pragma nounroll
  for (int I = threadIdx.x; I < Length; I += blockDim.x)
    P[I] = make<T>(First + 7 * I);
  __syncthreads();
}

template <typename T> __noinline__ void *filled(int Length, unsigned First) {
  fill(static_cast<T *>(scratch()), Length, First);
  return scratch();
}

/// Blocks have one dimension, which the compiler does not know.
__device__ __forceinline__ int zero() { return threadIdx.y; }

constexpr int MostThreads = 128;
/// What a choice that is never taken would point to.
alignas(16) __device__ void *Decoy[2];
__device__ void *volatile GlobalSlots[MostThreads];

template <typename T> struct Holder {
  int Unused;
  T *Pointer;
};

#define CALLED __device__ __noinline__

template <typename T> CALLED T *handBack(T *P) { return P; }
template <typename T> CALLED T *second(T *A, T *B) { return zero() ? A : B; }
template <typename T> CALLED void assign(T *&To, T *P) { To = P; }
template <typename T> CALLED Holder<T> hold(T *P) { return {0, P}; }
template <typename F> CALLED unsigned invoke(F Call) { return Call(); }

template <typename T> CALLED long distance(const void *From, const void *To) {
  return long(uintptr_t(To) - uintptr_t(From)) / long(sizeof(T));
}

template <typename T> __device__ T *throughShared(T *P) {
  __shared__ void *volatile Slots[MostThreads];
  Slots[threadIdx.x] = P;
  return static_cast<T *>(Slots[threadIdx.x]);
}

template <typename T> __device__ T *throughGlobal(T *P) {
  const int Thread = blockIdx.x * blockDim.x + threadIdx.x;
  GlobalSlots[Thread] = P;
  return static_cast<T *>(GlobalSlots[Thread]);
}

template <typename T, typename Index>
CALLED unsigned idle(T *, Index, Index, unsigned) {
  return 0;
}

template <typename T, typename Index> struct Walker {
  __device__ virtual unsigned walk(T *, Index, Index, unsigned) { return 0; }
};

} // namespace

#endif
