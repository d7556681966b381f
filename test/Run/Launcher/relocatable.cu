// A kernel is checked together with the functions and variables of other files.
//
// REQUIRES: nvcc
// RUN: %nvcc_plain -O2 -lineinfo -rdc=true -DLIBRARY -c %s -o %t.o
// RUN: %nvcc_plain -O2 -lineinfo -rdc=true %s %t.o -o %t
// RUN: %run --silent %cudasan_run %t
// RUN: %run --exit=1 %cudasan_run %t bug 2>&1 | FileCheck %s

#ifdef LIBRARY

__device__ int Calls;

__device__ int element(const int *Values, int Index) {
  ++Calls;
  // CHECK: out-of-bounds READ of size 4
  // CHECK: #0 element(int const*, int) {{.*}}relocatable.cu:[[@LINE+1]]
  return Values[Index];
}

#else

#include "../Inputs/Cases.h"

extern __device__ int Calls;
__device__ int element(const int *Values, int Index);

__global__ void pick(int *Values, int Index) {
  const int Picked = element(Values, Index);
  *Values = Picked + Calls;
}

int main(int Argc, char **) {
  int *Values = sequence(8);
  pick<<<1, 1>>>(Values, 6 + Argc);
  EXPECT(result(Values) == 8);
}

#endif
