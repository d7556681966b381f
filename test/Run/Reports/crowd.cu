// When many threads fail at once, some of them in the reporting thread's own
// warp, exactly one report comes out.
//
// BUILDS: -O0, -O2, -O0 -g1
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t crowd 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t warps 2>&1 | FileCheck %s --check-prefix=WARPS

#include "../Inputs/Cases.h"

__global__ void scatter(int *Out, int Rows) {
  __shared__ int Table[4 * 96];
  for (int Row = 0; Row < Rows; ++Row)
    // CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
    // CHECK: #0 scatter(int*, int) {{.*}}.cu:[[@LINE+2]]:
    // CHECK-NOT: ERROR
    Table[Row * blockDim.x + threadIdx.x] = Row;
  __syncthreads();
  *Out = Table[4 * 96 - 1];
}

static void crowdCase(bool Bug) {
  int *Out = sequence(1);
  scatter<<<4096, Bug ? 192 : 96>>>(Out, 4);
  EXPECT(result(Out) == 3);
}

// With no barrier ahead, nothing makes a warp's lanes wait for each other.
__global__ void stripes(int *Finished) {
  __shared__ int Stripes[3 * 3 * 32];
  for (int Outer = 0; Outer < 3; ++Outer)
    for (int Inner = 0; Inner < 3; ++Inner)
      // WARPS: #0 stripes(int*) {{.*}}.cu:[[@LINE+1]]:
      Stripes[(Outer * 3 + Inner) * blockDim.x + threadIdx.x] = Inner;
  atomicAdd(Finished, 1);
}

static void warpsCase(bool Bug) {
  int *Finished = sequence(1);
  stripes<<<50, Bug ? 96 : 32>>>(Finished);
  EXPECT(result(Finished) == 50 * 32);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"crowd", crowdCase}, {"warps", warpsCase}});
}
