// MPI's ranks share one cold cache, with either launcher outermost.
//
// REQUIRES: nvcc, mpi
// RUN: %nvcc_plain -O2 -lineinfo %s -o %t
// RUN: rm -rf %t.cache
// RUN: env CUDASAN_CACHE_DIR=%t.cache %run %mpirun -np 3 %cudasan_run sh -c '%t; true' 2>&1 | FileCheck %s
// RUN: rm -rf %t.cache
// RUN: env CUDASAN_CACHE_DIR=%t.cache %run %cudasan_run %mpirun -np 3 sh -c '%t; true' 2>&1 | FileCheck %s
// CHECK-COUNT-3: SUMMARY: CudaSanitizer: out-of-bounds

#include "../Inputs/Cases.h"

__global__ void store(int *Values) { Values[1] = 7; }

int main() {
  store<<<1, 1>>>(sequence(1));
  waitForKernels();
}
