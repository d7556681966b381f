// A kernel that is called with no <<<>>> does not run, as with nvcc.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

__global__ void increment(int *Count) { ++*Count; }

int main() {
  int *Count = sequence(1);
  void (*volatile Kernel)(int *) = increment;
  Kernel<<<1, 1>>>(Count);
  Kernel(Count);
  EXPECT(cudaGetLastError() == cudaErrorMissingConfiguration);
  EXPECT(result(Count) == 1);
}
