// An unwritten value is followed to its use, and the report names its read. Each
// case's correct form computes the same, and uses only what is written.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t tile 2>&1 | FileCheck %s --check-prefixes=ONE,TILE
// RUN: %run --exit=1 %t table 2>&1 | FileCheck %s --check-prefixes=ONE,TABLE
// RUN: %run --exit=1 %t shuffle 2>&1 | FileCheck %s --check-prefixes=ONE,SHUFFLE
// RUN: %run --exit=1 %t ballot 2>&1 | FileCheck %s --check-prefixes=ONE,BALLOT
// RUN: %run --exit=1 %t halves 2>&1 | FileCheck %s --check-prefixes=ONE,HALVES
// RUN: %run --exit=1 %t assembly 2>&1 | FileCheck %s --check-prefixes=ONE,ASSEMBLY
// RUN: %run --exit=1 %t calls 2>&1 | FileCheck %s --check-prefixes=ONE,CALLS
// RUN: %run --exit=1 %t swapped 2>&1 | FileCheck %s --check-prefixes=ONE,SWAPPED
// RUN: %run --exit=1 %t copied 2>&1 | FileCheck %s --check-prefixes=ONE,COPIED
// RUN: %run --exit=1 %t instances 2>&1 | FileCheck %s --check-prefix=ONE
// ONE-COUNT-1: ERROR: CudaSanitizer: uninitialized
// ONE-NOT: ERROR

#include "../Inputs/Cases.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/// 32 elements, of which the first 16 are ones.
template <class T> static T *halfWritten() {
  T Ones[16], *Values = unwritten<T>(32);
  for (T &Each : Ones)
    Each = 1;
  EXPECT_OK(cudaMemcpy(Values, Ones, sizeof Ones, cudaMemcpyDefault));
  return Values;
}

__global__ void throughTile(int *Out, const int *In, int Count) {
  __shared__ int Squares[32];
  // TILE: #0 throughTile{{.*}}trail.cu:[[@LINE+1]]
  Squares[threadIdx.x] = In[threadIdx.x] * In[threadIdx.x];
  __syncthreads();
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += Squares[I];
  // TILE: the value is used at:
  // TILE-NEXT: trail.cu:[[@LINE+2]]
  // TILE: allocated by cudaMalloc
  Out[threadIdx.x] = Sum;
}

static void tileCase(bool Bug) {
  int *Out = unwritten<int>(32);
  throughTile<<<1, 32>>>(Out, halfWritten<int>(), 16 + Bug);
  EXPECT(Bug || result(Out) == 16);
}

__global__ void throughTable(bool *Out, const float *In, int Index) {
  bool IsLarge[32];
#pragma nounroll
  for (int I = 0; I < 32; ++I)
    // TABLE: #0 throughTable{{.*}}trail.cu:[[@LINE+1]]
    IsLarge[I] = In[I] > 0.5F;
  *Out = IsLarge[Index];
}

static void tableCase(bool Bug) {
  bool *Out = unwritten<bool>(1);
  throughTable<<<1, 1>>>(Out, halfWritten<float>(), 15 + Bug);
  EXPECT(Bug || result(Out));
}

__global__ void throughShuffles(double *Out, const double *In, int Width) {
  // SHUFFLE: #0 throughShuffles{{.*}}trail.cu:[[@LINE+1]]
  double Sum = In[threadIdx.x];
  for (int Step = Width / 2; Step; Step /= 2)
    Sum += __shfl_down_sync(~0U, Sum, Step);
  if (!threadIdx.x)
    *Out = Sum;
}

static void shuffleCase(bool Bug) {
  double *Out = unwritten<double>(1);
  throughShuffles<<<1, 32>>>(Out, halfWritten<double>(), 16 << Bug);
  EXPECT(Bug || result(Out) == 16);
}

__global__ void throughVotes(unsigned *Out, const int *In, unsigned Lanes) {
  // BALLOT: #0 throughVotes{{.*}}trail.cu:[[@LINE+1]]
  const bool IsSet = In[threadIdx.x] != 0;
  // One written lane settles the first.
  Out[threadIdx.x] =
      __any_sync(~0U, IsSet) + (__ballot_sync(~0U, IsSet) & Lanes);
}

static void ballotCase(bool Bug) {
  unsigned *Out = unwritten<unsigned>(32);
  throughVotes<<<1, 32>>>(Out, halfWritten<int>(), Bug ? 0x1FFFF : 0xFFFF);
  EXPECT(Bug || result(Out) == 0x10000);
}

__global__ void throughHalves(float *Out, const __half *Halves,
                              const __nv_bfloat16 *Brains, bool TakesHigh) {
  // HALVES: trail.cu:[[@LINE+1]]
  const __half2 Pair = __halves2half2(Halves[0], Halves[16]);
  const __half2 Sums = __hadd2(Pair, Pair);
  *Out = (TakesHigh ? __high2float(Sums) : __low2float(Sums)) +
         __bfloat162float(Brains[15]);
}

static void halvesCase(bool Bug) {
  float *Out = unwritten<float>(1);
  throughHalves<<<1, 1>>>(Out, halfWritten<__half>(),
                          halfWritten<__nv_bfloat16>(), Bug);
  EXPECT(Bug || result(Out) == 3);
}

__global__ void throughAssembly(int *Out, const int *In, int Selector) {
  int Low, High, Mixed;
  asm("ld.global.u32 %0, [%1];" : "=r"(Low) : "l"(In));
  // ASSEMBLY: #0 throughAssembly{{.*}}trail.cu:[[@LINE+1]]
  asm("ld.global.u32 %0, [%1+64];" : "=r"(High) : "l"(In));
  asm("{ .reg .b32 both; prmt.b32 both, %1, %2, %3; add.s32 %0, both, 1; }"
      : "=r"(Mixed)
      : "r"(Low), "r"(High), "r"(Selector));
  asm volatile("st.global.u32 [%0], %1;" ::"l"(Out), "r"(Mixed));
}

static void assemblyCase(bool Bug) {
  int *Out = unwritten<int>(1);
  throughAssembly<<<1, 1>>>(Out, halfWritten<int>(), Bug ? 0x4210 : 0x3210);
  EXPECT(Bug || result(Out) == 2);
}

struct Two {
  int First, Second;
};
__device__ __noinline__ Two doubled(Two Both) {
  return {2 * Both.First, 2 * Both.Second};
}
__device__ int firstOf(int First, int) { return First; }
__device__ int secondOf(int, int Second) { return Second; }
__device__ int (*Choices[])(int, int) = {firstOf, secondOf};

__global__ void throughCalls(int *Out, const int *In, int Choice) {
  // CALLS: #0 throughCalls{{.*}}trail.cu:[[@LINE+1]]
  const Two Both = doubled({In[0], In[16]});
  *Out = Choices[Choice](Both.First, Both.Second);
}

static void callsCase(bool Bug) {
  int *Out = unwritten<int>(1);
  throughCalls<<<1, 1>>>(Out, halfWritten<int>(), Bug);
  EXPECT(Bug || result(Out) == 2);
}

__global__ void throughSwaps(int *Out, const int *In, int Rounds) {
  // SWAPPED: #0 throughSwaps{{.*}}trail.cu:[[@LINE+1]]
  int One = In[0], Other = In[16];
#pragma nounroll
  for (int I = 0; I < Rounds; ++I) {
    const int Old = One;
    One = Other + 1;
    Other = Old;
  }
  *Out = One;
}

static void swappedCase(bool Bug) {
  int *Out = unwritten<int>(1);
  throughSwaps<<<1, 1>>>(Out, halfWritten<int>(), 4 + Bug);
  EXPECT(Bug || result(Out) == 3);
}

__global__ void reverse(float *To, const float *From) {
  __shared__ float Tile[32];
  Tile[threadIdx.x] = From[threadIdx.x];
  __syncthreads();
  To[threadIdx.x] = Tile[31 - threadIdx.x];
}

__global__ void negate(float *Value) {
  // COPIED: #0 negate{{.*}}trail.cu:[[@LINE+2]]
  // COPIED: (element 15 of 32)
  *Value = -*Value;
}

static void copiedCase(bool Bug) {
  float *Reversed = sequence<float>(32);
  reverse<<<1, 32>>>(Reversed, halfWritten<float>());
  negate<<<1, 1>>>(Reversed + 16 - Bug);
  EXPECT(Bug || result(Reversed + 17) == 1);
}

template <int Count> __global__ void countLarge(int *Out, int Written) {
  int Own[Count];
  for (int I = 0; I < Count; ++I)
    if (I < Written)
      Own[I] = Out[1];
#pragma unroll
  for (int I = 0; I < Count; ++I) {
    if (Own[I] > 1)
      atomicAdd(Out, 1);
    if (Own[I] < 0)
      atomicAdd(Out, 2);
  }
}

static void instancesCase(bool Bug) {
  int *Out = sequence(2);
  countLarge<2><<<1, 1>>>(Out, Bug ? 1 : 2);
  countLarge<4><<<1, 1>>>(Out, Bug ? 1 : 4);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"tile", tileCase},
                   {"table", tableCase},
                   {"shuffle", shuffleCase},
                   {"ballot", ballotCase},
                   {"halves", halvesCase},
                   {"assembly", assemblyCase},
                   {"calls", callsCase},
                   {"swapped", swappedCase},
                   {"copied", copiedCase},
                   {"instances", instancesCase}});
}
