// A 1024-thread launch, which allows 64 registers a thread, still fits when the
// plain build takes nearly all of them.
//
// REQUIRES: gpu
// BUILDS: -fsanitize=cuda-memory, -fsanitize=cuda
// RUN: %if sm_90 %{ %clangxx_plain -O2 --cuda-device-only -Xcuda-ptxas -v -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=PLAIN %}
// RUN: %clangxx_sanitized %build_flags -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overrun 2>&1 | FileCheck %s

#include "../Inputs/Pressure.h"

// PLAIN: Used {{5[89]|6[0-4]}} registers
__global__ void crowded(Tables In, unsigned *Out, int Count) {
  // CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CHECK: by thread (1023,0,0)
  Out[threadIdx.x] = mix(In, threadIdx.x, Count);
}

int main(int Argc, char **) { launchFullBlock(crowded, 1, Argc > 1); }
