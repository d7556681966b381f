// Barriers at different places, and masks that lack their caller.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-sync %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t places 2>&1 | FileCheck %s --check-prefix=PLACES
// RUN: %run --exit=1 %t loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %run --exit=1 %t mask 2>&1 | FileCheck %s --check-prefix=MASK

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>

__global__ void inEachBranch(int *Out, unsigned Split) {
  // PLACES: ERROR: CudaSanitizer: barrier reached at different places by one block
  // PLACES-DAG: misuse.cu:[[@LINE+4]]
  // PLACES-DAG: while thread ({{[0-9]+}},0,0) waits at:
  // PLACES-DAG: misuse.cu:[[@LINE+5]]
  if (threadIdx.x < Split) {
    __syncthreads();
    Out[threadIdx.x] = 1;
  } else {
    __syncthreads();
  }
}

static void placesCase(bool Bug) {
  inEachBranch<<<3, 64>>>(sequence(64), Bug ? 32 : 64);
}

__noinline__ __device__ void step() { __syncthreads(); }

__global__ void inRounds(const int *Rounds) {
  for (int I = 0; I < Rounds[threadIdx.x / 32]; ++I)
    step();
  __syncthreads();
}

static void loopCase(bool Bug) {
  const int Rounds[] = {2, 2 + Bug};
  // LOOP: barrier reached at different places
  // LOOP: #0 step()
  inRounds<<<1, 64>>>(upload(Rounds, 2));
}

__global__ void vote(int *Out, unsigned Mask) {
  if (threadIdx.x == 3)
    // MASK: ERROR: CudaSanitizer: barrier mask 0x00000007 lacks its caller, lane 3
    // MASK: misuse.cu:[[@LINE+1]]
    *Out = __any_sync(Mask, 1);
}

// The lanes that it names have exited.
static void maskCase(bool Bug) {
  vote<<<1, 4>>>(sequence(1), Bug ? 0x7 : 0xF);
  // A GPU takes it for an illegal instruction.
  if (Bug && cudaDeviceSynchronize() != cudaSuccess)
    exit(0);
}

__global__ void leaveEarly(int *Out, unsigned Count) {
  // This kind of barrier may be anywhere.
  if (threadIdx.x < 32)
    cooperative_groups::this_thread_block().sync();
  else
    cooperative_groups::sync(cooperative_groups::this_thread_block());
  __syncthreads();
  if (threadIdx.x >= Count)
    return;
  Out[threadIdx.x] = __syncthreads_count(1);
}

static void exitCase(bool) {
  int *Out = sequence(64);
  leaveEarly<<<1, 64>>>(Out, 32);
  EXPECT(result(Out) == 32);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"places", placesCase},
                   {"loop", loopCase},
                   {"mask", maskCase},
                   {"exit", exitCase}});
}
