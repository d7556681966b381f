// cudaDeviceReset frees the sanitizer's memory too; checking must go on.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t after 2>&1 | FileCheck %s --check-prefix=AFTER
// RUN: %run --exit=1 %t before 2>&1 | FileCheck %s --check-prefix=BEFORE

#include "../Inputs/Cases.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

// New blocks take the addresses of smaller ones, live and freed.
static void afterCase(bool Bug) {
  for (int Count : {4, 16, 64}) {
    int *Live = sequence(Count), *Freed = sequence(Count);
    fill<<<1, Count>>>(Freed);
    // AFTER: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // AFTER: is 0 bytes after the 256-byte allocation
    fill<<<1, Count + (Bug && Count == 64)>>>(Live);
    EXPECT(result(Live + Count - 1) == -1);
    EXPECT_OK(cudaFree(Freed));
    EXPECT_OK(cudaDeviceReset());
  }
}

// The reset is the only call after the launch.
static void beforeCase(bool Bug) {
  // BEFORE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // BEFORE: is 0 bytes after the 16-byte allocation
  fill<<<1, Bug ? 5 : 4>>>(sequence(4));
  cudaDeviceReset();
  if (Bug)
    exit(0);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"after", afterCase}, {"before", beforeCase}});
}
