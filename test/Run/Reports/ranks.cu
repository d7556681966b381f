// Under mpirun, each report is whole and names its rank and host.
//
// REQUIRES: mpi
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=exitcode=0 %run %mpirun -np 4 %t > %t.out 2>&1
// RUN: grep -E 'ERROR: Cuda|^reported by|^SUMMARY' %t.out | cut -c1 | tr -d '\n' | sed 's/=rS//g' | count 0
// RUN: %run --exit=1 %report %t.out | FileCheck %s
// CHECK: Bug 1 of 2, in 4 processes, ranks 0-3, on [[HOST:.+]]:
// CHECK-NEXT: ERROR: CudaSanitizer: invalid-free
// CHECK: reported by rank 0 on host [[HOST]]
// CHECK: Bug 2 of 2, in 2 processes, ranks 1,3, on [[HOST]]:
// CHECK-NEXT: ERROR: CudaSanitizer: out-of-bounds
//
// RUN: rm -rf %t.d
// RUN: env CUDASAN_OPTIONS=log_path=%t.d/%%r.log:exitcode=0 %run %mpirun -np 4 %t
// RUN: ls %t.d | tr '\n' ' ' | grep '0.log 1.log 2.log 3.log'
// RUN: %run --exit=1 %report %t.d | FileCheck %s

#include "../Inputs/Cases.h"

__global__ void store(int *Out, int I) { Out[I] = -1; }

int main() {
  int *Out = sequence(4);
  // Enough text for the launcher to forward it in many pieces.
  for (int Round = 0; Round < 100; ++Round)
    cudaFree(Out + 1);
  store<<<1, 1>>>(Out, 3 + *getenv("OMPI_COMM_WORLD_RANK") % 2);
  cudaDeviceSynchronize();
}
