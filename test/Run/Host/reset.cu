// cudaDeviceReset frees the sanitizer's memory too; checking must go on.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t after 2>&1 | FileCheck %s --check-prefix=AFTER
// RUN: %run --exit=1 %t before 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: %run --exit=1 %t stale 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %run --exit=1 %t free 2>&1 | FileCheck %s --check-prefix=FREE

#include "../Inputs/Cases.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

// New blocks may take the addresses of smaller ones.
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

static void staleCase(bool Bug) {
  int *Old = sequence(4);
  // STALE: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // STALE: freed by cudaDeviceReset at:
  // STALE-NEXT: #0 staleCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaDeviceReset());
  int *New = sequence(4);
  fill<<<1, 4>>>(Bug ? Old : New);
  EXPECT(result(New) == -1);
}

static void freeCase(bool Bug) {
  int *Old = sequence(4);
  EXPECT_OK(cudaDeviceReset());
  // FREE: ERROR: CudaSanitizer: double-free of 0x{{.*}} by cudaFree
  // FREE: freed by cudaDeviceReset at:
  if (Bug)
    EXPECT(cudaFree(Old) == cudaErrorInvalidValue &&
           cudaGetLastError() == cudaErrorInvalidValue);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"after", afterCase},
                   {"before", beforeCase},
                   {"stale", staleCase},
                   {"free", freeCase}});
}
