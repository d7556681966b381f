// A plain read may be stale before a compare-and-swap, but not after one.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t after 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

__global__ void increment(int *Total, int *Out, bool Bug) {
  int Assumed, Found = *Total;
  do {
    Assumed = Found;
    Found = atomicCAS(Total, Assumed, Assumed + 1);
  } while (Found != Assumed);
  if (!Bug)
    __syncthreads();
  Out[threadIdx.x] = *Total;
}

static void afterCase(bool Bug) {
  int *Out = sequence(64);
  increment<<<1, 64>>>(sequence(1), Out, Bug);
  EXPECT(result(Out) == 64 || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"after", afterCase}});
}
