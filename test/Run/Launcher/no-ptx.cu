// A kernel with no PTX runs as it was. It is counted, and named with the flag that helps.
//
// REQUIRES: nvcc, gpu
// RUN: %nvcc_plain -code=%arch %s -o %t
// RUN: env CUDASAN_OPTIONS=print_stats=1 %run %cudasan_run %t 2>&1 | FileCheck %s
// CHECK-DAG: WARNING: CudaSanitizer: 1 of 1 kernels ran unchecked: 1 had no PTX
// CHECK-DAG: build it with -lineinfo, or with -gencode=arch=compute_

#include "../Inputs/Cases.h"

__global__ void store(int *Value) { *Value = 7; }

int main() {
  int *Value = sequence(1);
  store<<<1, 1>>>(Value);
  EXPECT(result(Value) == 7);
}
