// A block that takes all the shared memory there is still fits.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

constexpr int Threads = 1024;

__global__ void reverse(int *Values, int Words) {
  extern __shared__ int All[];
  All[Words - 1 - threadIdx.x] = Values[threadIdx.x];
  __syncthreads();
  Values[threadIdx.x] = All[Words - Threads + threadIdx.x];
}

int main() {
  int Bytes = 0;
  EXPECT_OK(cudaDeviceGetAttribute(&Bytes,
                                   cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT_OK(cudaFuncSetAttribute(
      reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, Bytes));
  int *Values = sequence(Threads);
  reverse<<<1, Threads, Bytes>>>(Values, Bytes / sizeof(int));
  EXPECT(result(Values) == Threads - 1);
}
