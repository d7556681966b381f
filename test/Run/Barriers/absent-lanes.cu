// A mask that names lanes which wait elsewhere, and so never arrive.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-sync -O0 %s -o %t.O0
// RUN: %clangxx_sanitized -fsanitize=cuda -O2 %s -o %t
// RUN: %run --silent %t.O0
// RUN: %run --exit=1 %t.O0 block 2>&1 | FileCheck %s
// RUN: %run --silent %t
// RUN: %run --exit=1 %t block 2>&1 | FileCheck %s --check-prefixes=CHECK,BLOCK
// RUN: %run --exit=1 %t masks 2>&1 | FileCheck %s --check-prefixes=CHECK,MASKS

#include "../Inputs/Cases.h"

// CHECK: ERROR: CudaSanitizer: barrier can never complete: mask 0x{{.*}} names lane

/// A second block ends the kernel if the first hangs. Returns whether the
/// caller is of that block.
__device__ bool watch(volatile int *Done) {
  if (blockIdx.x == 0)
    return false;
  for (const long long Start = clock64(); !*Done;)
    if (clock64() - Start > 1LL << 34)
      __trap();
  return true;
}

/// The status is 0, so that the 1 can come only from the sanitizer.
static void expectEnd(bool Stuck) {
  EXPECT((cudaDeviceSynchronize() != cudaSuccess) == Stuck);
  if (Stuck)
    exit(0);
}

__global__ void halfShuffle(int *Done, int *Out, unsigned Mask) {
  if (watch(Done))
    return;
  if (threadIdx.x < 16) {
    // BLOCK-DAG: absent-lanes.cu:[[@LINE+1]]
    Out[threadIdx.x] = __shfl_sync(Mask, threadIdx.x, 5);
  }
  // BLOCK-DAG: absent-lanes.cu:[[@LINE+1]]
  __syncthreads();
  *static_cast<volatile int *>(Done) = 1;
}

static void blockCase(bool Bug) {
  int *Out = sequence(16);
  halfShuffle<<<2, 32>>>(sequence(1), Out, Bug ? ~0U : 0xffff);
  expectEnd(Bug);
  EXPECT(result(Out) == 5);
}

__global__ void twoMasks(int *Done, int *Out, unsigned Mask) {
  if (watch(Done))
    return;
  if (threadIdx.x < 8) {
    // MASKS-DAG: absent-lanes.cu:[[@LINE+1]]
    Out[threadIdx.x] = __popc(__ballot_sync(Mask, 1));
  }
  // MASKS-DAG: absent-lanes.cu:[[@LINE+1]]
  __syncwarp();
  *static_cast<volatile int *>(Done) = 1;
}

static void masksCase(bool Bug) {
  int *Out = sequence(8);
  twoMasks<<<2, 32>>>(sequence(1), Out, Bug ? 0xffff : 0xff);
  expectEnd(Bug);
  EXPECT(result(Out) == 8);
}

/// Lanes come late, at other places, or not at all, and in changing groups.
__global__ void stragglers(int *Out, int Rounds) {
  const unsigned Lane = threadIdx.x % 32;
  if (Lane >= 28)
    return;
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    if ((Lane + Round) % 3) {
      __nanosleep(Lane * 20);
      __syncwarp();
    } else {
      __syncwarp();
    }
    if (Lane < 16)
      Sum += __shfl_xor_sync(0xffff, 1, 1);
    Sum += __shfl_sync(~0U, 1, 0);
    __syncthreads();
  }
  if (Lane == 0)
    atomicAdd(Out, Sum);
}

static void stragglersCase(bool) {
  constexpr int Blocks = 40, Warps = 4, Rounds = 20;
  int *Out = sequence(1);
  stragglers<<<Blocks, 32 * Warps>>>(Out, Rounds);
  EXPECT(result(Out) == Blocks * Warps * Rounds * 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"block", blockCase},
                   {"masks", masksCase},
                   {"stragglers", stragglersCase}});
}
