// One missing barrier is one report, at the user's two lines, however many accesses
// of a library race. Its count is that of them all.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t scratch 2>&1 | FileCheck %s --implicit-check-not=ERROR --implicit-check-not='in all'
// CHECK: ERROR: CudaSanitizer: race
// CHECK-DAG: sums{{.*}}one-report.cu:[[@LINE+13]]
// CHECK-DAG: sums{{.*}}one-report.cu:[[@LINE+15]]
// CHECK: this site has failed {{([2-9]|[1-9][0-9]+)}} times

#include "../Inputs/Cases.h"

#include <cub/block/block_reduce.cuh>

constexpr int Threads = 256;

__global__ void sums(int *Out, bool Bug) {
  using Reduce = cub::BlockReduce<int, Threads>;
  __shared__ Reduce::TempStorage Scratch;
  const int Ones = Reduce(Scratch).Sum(1);
  if (!Bug)
    __syncthreads();
  const int Twos = Reduce(Scratch).Sum(2);
  if (!threadIdx.x)
    *Out = Ones + Twos;
}

static void scratchCase(bool Bug) {
  int *Out = sequence(1);
  sums<<<1, Threads>>>(Out, Bug);
  EXPECT(result(Out) == 3 * Threads || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"scratch", scratchCase}});
}
