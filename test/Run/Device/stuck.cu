// A barrier that can never complete is reported, with where its threads wait.
//
// REQUIRES: cpu
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t block 2>&1 | FileCheck %s --check-prefixes=CHECK,BLOCK
// RUN: %run --exit=1 %t warp 2>&1 | FileCheck %s --check-prefixes=CHECK,WARP
// RUN: %run --exit=1 %t grid 2>&1 | FileCheck %s --check-prefixes=CHECK,GRID

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>

// CHECK: ERROR: CudaSanitizer: barrier

/// The status is 0, so that the 1 can come only from the sanitizer.
static void expectEnd(bool Stuck) {
  EXPECT(cudaDeviceSynchronize() ==
         (Stuck ? cudaErrorLaunchFailure : cudaSuccess));
  if (Stuck)
    exit(0);
}

__global__ void twoBarriers(bool Bug) {
  if (Bug && threadIdx.x >= 32) {
    // BLOCK-DAG: twoBarriers(bool) {{.*}}stuck.cu:[[@LINE+1]]
    asm volatile("bar.sync 1, 64;");
  }
  // BLOCK-DAG: twoBarriers(bool) {{.*}}stuck.cu:[[@LINE+1]]
  __syncthreads();
}

static void blockCase(bool Bug) {
  twoBarriers<<<1, 64>>>(Bug);
  expectEnd(Bug);
}

__global__ void halfShuffle(int *Out, unsigned Mask) {
  if (threadIdx.x < 16) {
    // WARP-DAG: halfShuffle(int*, unsigned int) {{.*}}stuck.cu:[[@LINE+1]]
    Out[threadIdx.x] = __shfl_sync(Mask, threadIdx.x, 5);
  }
  // WARP-DAG: halfShuffle(int*, unsigned int) {{.*}}stuck.cu:[[@LINE+1]]
  __syncthreads();
}

static void warpCase(bool Bug) {
  halfShuffle<<<1, 32>>>(sequence(16), Bug ? ~0U : 0xffff);
  expectEnd(Bug);
}

__global__ void deserted(bool Bug) {
  if (Bug && blockIdx.x == 2)
    return;
  // GRID: deserted(bool) {{.*}}stuck.cu:[[@LINE+1]]
  cooperative_groups::this_grid().sync();
}

static void gridCase(bool Bug) {
  void *Arguments[] = {&Bug};
  EXPECT_OK(cudaLaunchCooperativeKernel(deserted, 4, 64, Arguments));
  expectEnd(Bug);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"block", blockCase}, {"warp", warpCase}, {"grid", gridCase}});
}
