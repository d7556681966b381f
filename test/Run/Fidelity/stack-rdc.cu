// A kernel gets all the stack that its callee in another file needs, though that
// is more than the default limit. The linker only sizes one with no recursion.
//
// REQUIRES: gpu
// BUILDS: -fsanitize=cuda-memory -O0, -fsanitize=cuda-memory -O2, -fsanitize=cuda -O2
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.main.o
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.callee.o -DCALLEE
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc %t.main.o %t.callee.o -o %t 2>&1 | count 0
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overrun 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

constexpr int Slots = 2048;

__device__ int throughStack(const int *In, int Slot);

#ifdef CALLEE
__device__ __noinline__ int throughStack(const int *In, int Slot) {
  int Copy[Slots];
  for (int I = 0; I < Slots; ++I)
    Copy[I] = In[I];
  // CHECK: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in local memory
  // CHECK: #0 throughStack(int const*, int) {{.*}}.cu:[[@LINE+1]]:
  return Copy[Slot];
}
#else
__global__ void pick(const int *In, int *Out, int Slot) {
  *Out = throughStack(In, Slot);
}

int main(int Argc, char **) {
  int *Out = sequence(1);
  pick<<<1, 1>>>(sequence(Slots), Out, Argc > 1 ? Slots : Slots - 1);
  EXPECT(result(Out) == Slots - 1);
}
#endif
