// Under separate compilation, files share variables, functions and barriers.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.main.o
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.other.o -DOTHER
// RUN: rm -f %t.a && llvm-ar rc %t.a %t.other.o
// RUN: %clangxx_sanitized %t.main.o %t.a -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

extern __shared__ int Dynamic[];
extern __constant__ int Scale;
extern __device__ int Calls;
extern __device__ int (*Chosen)(int);

/// Both files have this function, and must agree on its array.
inline __device__ int *common() {
  __shared__ int Common[64];
  return Common;
}

__device__ int mirrorThere(int Value);

#ifdef OTHER
__constant__ int Scale = 1000;
__device__ int Calls;

__device__ int mirrorThere(int Value) {
  __shared__ int Own[64];
  atomicAdd(&Calls, 1);
  Own[threadIdx.x] = Value;
  __syncthreads();
  int Other = 63 - threadIdx.x;
  return Own[Other] + common()[Other] + Dynamic[Other];
}

static __device__ int negate(int Value) { return -Value; }
__device__ int (*Chosen)(int) = negate;
#else
int main() {
  const int Ten = 10;
  EXPECT_OK(cudaMemcpyToSymbol(Scale, &Ten, sizeof Ten));
  expectEach(
      {50, 64, 64 * sizeof(int)},
      [] __device__(int I) {
        __shared__ int Own[64];
        Own[threadIdx.x] = 1000 * I;
        common()[threadIdx.x] = Scale * I;
        Dynamic[threadIdx.x] = 100 * I;
        int There = mirrorThere(I);
        return Chosen(There + Own[63 - threadIdx.x]);
      },
      [](int I) { return -1111 * (I ^ 63); });
  expectEach(
      {1, 1}, [] __device__(int) { return Calls; },
      [](int) { return 50 * 64; });
}
#endif
