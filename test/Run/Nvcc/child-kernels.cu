// A kernel that another kernel launches is checked too.
//
// REQUIRES: gpu
// RUN: %cudasan_nvcc -rdc=true %s -o %t -lcudadevrt
// RUN: %run --silent %t
// RUN: %run --exit=1 %t child 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

// CHECK: 0 bytes after the 16-byte allocation
// CHECK: SUMMARY: {{.*}}child-kernels.cu:[[@LINE+1]]
__global__ void child(int *Out) { Out[threadIdx.x] = -1; }
__global__ void parent(int *Out, int Count) {
  child<<<1, Count>>>(Out); // NOLINT(modernize-use-nullptr)
}

static void childCase(bool Bug) {
  int *Out = sequence(4);
  parent<<<1, 1>>>(Out, Bug ? 5 : 4);
  EXPECT(result(Out + 3) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"child", childCase}});
}
