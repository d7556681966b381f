// An object from the real nvcc links in and runs unchecked. Its allocations
// still have bounds in our kernels.
//
// REQUIRES: gpu, nvcc
// RUN: %nvcc -arch=%arch -DVENDOR -c %s -o %t.o
// RUN: %cudasan_nvcc %s %t.o -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t ours 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

int *makeOnes(int Count);

#ifdef VENDOR
static __global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

int *makeOnes(int Count) {
  int *Out = sequence(Count);
  fill<<<1, Count>>>(Out);
  return Out;
}
#else
// CHECK: 0 bytes after the 16-byte allocation
// CHECK: SUMMARY: {{.*}}objects.cu:[[@LINE+1]]
__global__ void increment(int *Out) { ++Out[threadIdx.x]; }

static void oursCase(bool Bug) {
  int *Ones = makeOnes(4);
  increment<<<1, Bug ? 5 : 4>>>(Ones);
  EXPECT(result(Ones + 3) == 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"ours", oursCase}});
}
#endif
