// An atomic uses its target, in every type and spelling. One mistake is one
// report, although later kernels and the host go on with the sum.
//
// REQUIRES: sm_90 || sm_100 || sm_120
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init %build_flags %s -o %t
// RUN: %run --silent %t
// DEFINE: %{once} = 2>&1 | FileCheck %s --implicit-check-not=ERROR
// RUN: %run --exit=1 %t float %{once}
// RUN: %run --exit=1 %t double %{once}
// RUN: %run --exit=1 %t half %{once}
// RUN: %run --exit=1 %t half2 %{once}
// RUN: %run --exit=1 %t bfloat16 %{once}
// RUN: %run --exit=1 %t vector %{once}
// RUN: %run --exit=1 %t predicated %{once}
// RUN: %run --exit=1 %t claim %{once}
// CHECK: ERROR: CudaSanitizer: uninitialized READ

#include "../Inputs/Cases.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/// The first \p Count are cleared, or with \p Bug only half of those.
template <class T> static T *cleared(int Count, bool Bug) {
  T *Totals = unwritten<T>(2 * Count);
  EXPECT_OK(cudaMemset(Totals, 0, (Count >> Bug) * sizeof(T)));
  return Totals;
}

template <class T> __global__ void add(T *Totals, const T *Term) {
  atomicAdd(&Totals[threadIdx.x % 4], *Term);
}

template <class T> static T *term(const T &Value) { return upload(&Value, 1); }

template <class T> __global__ void halve(T *Totals) { Totals[3] /= 2; }

template <class T> static void sumCase(bool Bug) {
  T *Totals = cleared<T>(4, Bug);
  add<<<1, 32>>>(Totals, term<T>(1));
  halve<<<1, 1>>>(Totals);
  EXPECT(result(Totals + 3) + 1 == 5 || Bug);
}

template <class T> static void narrowCase(bool Bug) {
  T *Totals = cleared<T>(4, Bug);
  add<<<1, 32>>>(Totals, term<T>(1.0F));
  EXPECT(Bug || static_cast<float>(result(Totals + 3)) == 8);
}

static void pairCase(bool Bug) {
  add<<<1, 32>>>(cleared<__half2>(4, Bug), term(__floats2half2_rn(1, 2)));
}

__global__ void addFour(float *Totals) {
  asm volatile("red.global.v4.f32.add [%0], {%1, %1, %1, %1};" ::"l"(Totals),
               "f"(1.0F)
               : "memory");
}

static void vectorCase(bool Bug) { addFour<<<1, 32>>>(cleared<float>(4, Bug)); }

// As Triton masks its atomics. Other lanes point to unwritten memory, or to none.
__global__ void addMasked(float *Totals) {
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 4;"
               "@p red.global.add.f32 [%0], 1.0; }" ::"l"(
                   threadIdx.x < 8 ? Totals + threadIdx.x : nullptr),
               "r"(threadIdx.x)
               : "memory");
}

static void predicatedCase(bool Bug) {
  addMasked<<<1, 32>>>(cleared<float>(4, Bug));
}

// To set a word is no use of it, but to branch on what it held is. At -O0, that
// goes through a variable, and is missed.
__global__ void claim(int *Visited, int *Out) {
  atomicExch(&Visited[4 + threadIdx.x], 1);
#ifdef __OPTIMIZE__
  const int Old = atomicExch(&Visited[threadIdx.x], 1);
#else
  const int Old = atomicAdd(&Visited[threadIdx.x], 1);
#endif
  if (!Old)
    Out[threadIdx.x] = -1;
}

static void claimCase(bool Bug) {
  claim<<<1, 4>>>(cleared<int>(4, Bug), sequence(4));
}

__global__ void setLazily(int *Keys, unsigned long long *Bits, __half2 *Pair,
                          bool IsFirst, int *Out) {
  const int Old = atomicExch(Keys, 5);
  Out[0] = IsFirst ? 1 : Old != 5;
  if (!(atomicOr(Bits, 2) & 2))
    Out[1] = 1;
  atomicAdd(Pair, __floats2half2_rn(1, 0));
}

// The unwritten part is not selected, is masked away, or has 0 added to it.
static void spareCase(bool) {
  setLazily<<<1, 1>>>(
      unwritten<int>(1),
      reinterpret_cast<unsigned long long *>(cleared<int>(1, false)),
      reinterpret_cast<__half2 *>(cleared<__half>(1, false)), true,
      sequence(2));
}

__global__ void addTwice(double *Total, double First) {
  atomicAdd(Total, First);
  atomicAdd(Total, 1.0);
}

// A sum's low word may pass through the fill's.
static void lowWordCase(bool) {
  const uint64_t Bits = 0x3FF000007FF37FA9;
  double *Total = cleared<double>(1, false), Half;
  memcpy(&Half, &Bits, sizeof Half);
  Half /= 2;
  const double Start = Half - 0x1p-40;
  EXPECT_OK(cudaMemcpy(Total, &Start, sizeof Start, cudaMemcpyDefault));
  addTwice<<<1, 1>>>(Total, Half + 0x1p-40);
  EXPECT(result(Total) == 2 * Half + 1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"float", sumCase<float>},
                   {"double", sumCase<double>},
                   {"half", narrowCase<__half>},
                   {"half2", pairCase},
                   {"bfloat16", narrowCase<__nv_bfloat16>},
                   {"vector", vectorCase},
                   {"predicated", predicatedCase},
                   {"claim", claimCase},
                   {"spare", spareCase},
                   {"low word", lowWordCase}});
}
