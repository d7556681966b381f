// A cluster's barrier passes on a flag that another of its blocks has read, and
// the exit of a thread, also where it is in another file.
//
// REQUIRES: sm_90 || sm_100 || sm_120
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 -fgpu-rdc -DLIBRARY -c %s -o %t.1.o
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 -fgpu-rdc -c %s -o %t.2.o
// RUN: %clangxx_sanitized -fsanitize=cuda-race -fgpu-rdc %t.1.o %t.2.o -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t exit 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Hopper/Inputs/Units.h"

#ifdef LIBRARY
__device__ void syncElsewhere() { syncCluster(); }
#else
#include "../Inputs/Flags.h"

__device__ void syncElsewhere();

__global__ void reset(int *Flag) {
  if (blockIdx.x == 0) {
    __threadfence();
    atomicExch(Flag, 1);
  }
  if (blockIdx.x == 2)
    awaitFlag(Flag);
  syncCluster();
  if (blockIdx.x == 3)
    *Flag = 0;
}

static void resetCase(bool) { launchPairs(reset, 1, zeros(1)); }

__global__ void leave(int *Data, bool Bug) {
  if (threadIdx.x >= 32) {
    if (blockIdx.x == 0 && threadIdx.x == 32)
      *Data = 1;
    return;
  }
  if (!Bug)
    syncElsewhere();
  if (blockIdx.x == 1 && threadIdx.x == 0)
    *Data = 2;
}

static void exitCase(bool Bug) { launchPairs(leave, 64, zeros(1), Bug); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"reset", resetCase}, {"exit", exitCase}});
}
#endif
