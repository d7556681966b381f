// Among queued launches of one kernel, the report names the one at fault.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t shape 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: %run --exit=1 %t arguments 2>&1 | FileCheck %s --check-prefix=ARGUMENTS

#include "../Inputs/Cases.h"

__global__ void fill(int *Out, int Shift) {
  Out[blockIdx.x * blockDim.x + threadIdx.x + Shift] = -1;
}

static void shapeCase(bool Bug) {
  int *Data = sequence(32);
  fill<<<1, 32>>>(Data, 0);
  // SHAPE: by thread (10,0,0) of block (2,0,0)
  // SHAPE: kernel fill<<<(3,1,1), (11,1,1)>>> launched at:
  // SHAPE-NEXT: #0 shapeCase{{.*}}.cu:[[@LINE+1]]
  fill<<<3, Bug ? 11 : 10>>>(Data, 0);
  fill<<<4, 8>>>(Data, 0);
  EXPECT(result(Data + 31) == -1);
}

static void argumentsCase(bool Bug) {
  int *Large = sequence(64), *Small = sequence(16);
  fill<<<1, 16>>>(Large, 1);
  fill<<<1, 16>>>(Small, 0);
  // ARGUMENTS: is 0 bytes after the 64-byte allocation that argument 'Out' points into
  // ARGUMENTS: kernel fill<<<(1,1,1), (16,1,1)>>> launched at:
  // ARGUMENTS-NEXT: #0 argumentsCase{{.*}}.cu:[[@LINE+1]]
  fill<<<1, 16>>>(Small, Bug ? 1 : 0);
  fill<<<1, 16>>>(Small, 0);
  fill<<<1, 16>>>(Large, 48);
  EXPECT(result(Small + 15) == -1 && result(Large + 63) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"shape", shapeCase}, {"arguments", argumentsCase}});
}
