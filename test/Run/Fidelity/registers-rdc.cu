// A 1024-thread launch still fits when the kernel uses nearly 64 registers, and
// the checks of a callee in another file would take more than that.
//
// REQUIRES: gpu
// BUILDS: -fsanitize=cuda-memory, -fsanitize=cuda
// RUN: %if sm_90 %{ %clangxx_plain -O2 -fgpu-rdc --cuda-device-only -Xcuda-ptxas -v -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=PLAIN %}
// RUN: %clangxx_sanitized %build_flags -O2 -fgpu-rdc -c %s -o %t.main.o
// RUN: %clangxx_sanitized %build_flags -O2 -fgpu-rdc -c %s -o %t.callee.o -DCALLEE
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc %t.main.o %t.callee.o -o %t
// RUN: %clangxx_plain -O2 -fgpu-rdc -c %s -o %t.main.o
// RUN: %clangxx_plain -O2 -fgpu-rdc -c %s -o %t.callee.o -DCALLEE
// RUN: %clangxx_plain --offload-link %t.main.o %t.callee.o -o %t.plain
// RUN: %run --silent %t.plain
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overrun 2>&1 | FileCheck %s

#include "../Inputs/Pressure.h"

__device__ unsigned lookUp(Tables In, unsigned Seed, int Count);

#ifdef CALLEE
__device__ unsigned lookUp(Tables In, unsigned Seed, int Count) {
  // Each table maps an index to itself.
#pragma nounroll
  for (int Round = 0; Round < Count; ++Round)
    Seed = In.A[In.B[In.C[In.D[In.E[In.F[Seed]]]]]];
  return Seed;
}
#else
// PLAIN: Used {{5[89]|6[0-4]}} registers
__global__ void crowded(Tables In, unsigned *Out, int Count) {
  // CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CHECK: by thread (1023,0,0)
  Out[threadIdx.x] = mix(In, lookUp(In, threadIdx.x, Count), Count);
}

int main(int Argc, char **) { launchFullBlock(crowded, 1, Argc > 1); }
#endif
