// Relocatable code launches a kernel that another file defines.
//
// RUN: %cudasan_nvcc -rdc=true -c %s -o %t.main.o
// RUN: %cudasan_nvcc -rdc=true -c %s -o %t.kernel.o -DKERNEL
// RUN: %cudasan_nvcc -rdc=true %t.main.o %t.kernel.o -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overrun 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

__global__ void fill(int *Out);

#ifdef KERNEL
// CHECK: SUMMARY: {{.*}}kernel-elsewhere.cu:[[@LINE+1]]
__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }
#else
int main(int Argc, char **) {
  int *Out = sequence(4);
  const int Threads = Argc > 1 ? 5 : 4;
  fill<<<1, Threads>>>(Out);
  EXPECT(result(Out + 3) == -1);
}
#endif
