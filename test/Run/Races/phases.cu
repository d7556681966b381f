// The syncs before and after two accesses do not stand for one between them,
// in a grid, a cluster or a warp.
//
// REQUIRES: sm_90 || sm_100 || sm_120
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t grid-read 2>&1 | FileCheck %s --check-prefixes=CHECK,GRID
// RUN: %run --exit=1 %t grid-overwrite 2>&1 | FileCheck %s --check-prefixes=CHECK,GRID
// RUN: %run --exit=1 %t grid-sum 2>&1 | FileCheck %s --check-prefixes=CHECK,GRID
// RUN: %run --exit=1 %t cluster-read 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t cluster-overwrite 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t cluster-sum 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t half-warp 2>&1 | FileCheck %s --check-prefixes=CHECK,WARP
// CHECK: ERROR: CudaSanitizer: race
// GRID: to mend it, put a grid sync between the two accesses
// WARP: to mend it, put a __syncwarp() between the two accesses

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int Blocks = 2, Threads = 64, N = Blocks * Threads, Rounds = 3;

enum Gap { None, BeforeRead, BeforeOverwrite, BeforeTotal };

// Block 0 writes what block 1 reads. Then block 1 adds to a total for block 0.
template <class Group>
__device__ void takeTurns(const Group &All, int *Data, int *Out, Gap Lacks) {
  auto SyncUnless = [&](Gap Here) {
    if (Lacks != Here)
      All.sync();
  };
  int *Totals = Data + Threads, Sum = 0;
  All.sync();
  for (int Round = 0; Round < Rounds; ++Round) {
    if (blockIdx.x == 0)
      Data[threadIdx.x] = Round;
    SyncUnless(BeforeRead);
    if (blockIdx.x == 1)
      Sum += Data[threadIdx.x];
    SyncUnless(BeforeOverwrite);
    if (blockIdx.x == 0)
      Data[threadIdx.x] = -1;
    All.sync();
    if (blockIdx.x == 1)
      atomicAdd(&Totals[Round], 1);
    SyncUnless(BeforeTotal);
    if (blockIdx.x == 0)
      Sum += Totals[Round];
    All.sync();
  }
  Out[All.thread_rank()] = Sum;
}

__global__ void inGrid(int *Data, int *Out, Gap Lacks) {
  takeTurns(cg::this_grid(), Data, Out, Lacks);
}
__global__ void inCluster(int *Data, int *Out, Gap Lacks) {
#if __CUDA_ARCH__ >= 900
  takeTurns(cg::this_cluster(), Data, Out, Lacks);
#endif
}

template <bool IsOfGrid, Gap Lacks> static void turnsCase(bool Bug) {
  int *Data = sequence(N), *Out = sequence(N);
  EXPECT_OK(cudaMemset(Data, 0, N * sizeof(int)));
  cudaLaunchAttribute How = {cudaLaunchAttributeClusterDimension};
  How.val.clusterDim = {Blocks, 1, 1};
  if (IsOfGrid) {
    How = {cudaLaunchAttributeCooperative};
    How.val.cooperative = true;
  }
  const cudaLaunchConfig_t Config = {Blocks, Threads, 0, nullptr, &How, 1};
  EXPECT_OK(cudaLaunchKernelEx(&Config, IsOfGrid ? inGrid : inCluster, Data,
                               Out, Bug ? Lacks : None));
  EXPECT(Bug ||
         (result(Out) == Rounds * Threads && result(Out + Threads) == 3));
}

// What the full barrier has ordered stays ordered after the partial one.
__global__ void inWarp(int *Out, unsigned Mirror) {
  __shared__ unsigned Early[32], Late[32];
  const unsigned Lane = threadIdx.x;
  Early[Lane] = Lane;
  __syncwarp();
  Late[Lane] = Lane;
  __syncwarp(Lane < 16 ? 0xFFFF : 0xFFFF0000);
  Out[Lane] = Early[Lane ^ 31] + Late[Lane ^ Mirror];
}

static void halfWarpCase(bool Bug) {
  int *Out = sequence(32);
  inWarp<<<1, 32>>>(Out, Bug ? 31 : 15);
  EXPECT(Bug || result(Out) == 31 + 15);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"grid-read", turnsCase<true, BeforeRead>},
                   {"grid-overwrite", turnsCase<true, BeforeOverwrite>},
                   {"grid-sum", turnsCase<true, BeforeTotal>},
                   {"cluster-read", turnsCase<false, BeforeRead>},
                   {"cluster-overwrite", turnsCase<false, BeforeOverwrite>},
                   {"cluster-sum", turnsCase<false, BeforeTotal>},
                   {"half-warp", halfWarpCase}});
}
