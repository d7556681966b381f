// A filtered-out kernel is not checked, though it shares code with one that is.
//
// BUILDS: -O0 -fsanitize-cuda-kernel-exclude=trusted, -O2 -fsanitize-cuda-kernel=kns=suspect
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run %t trusted 2>&1 | FileCheck %s --check-prefix=NONE --implicit-check-not=ERROR
// RUN: %run --exit=1 %t suspect 2>&1 | FileCheck %s
// NONE: WARNING: CudaSanitizer: kernels ran, but none was checked: trusted

#include "../Inputs/Cases.h"

__device__ __noinline__ void put(int *To, int I) {
  // CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CHECK: #0 put(int*, int) {{.*}}.cu:[[@LINE+1]]:
  To[I] = -1;
}

__global__ void trusted(int *Out) { put(Out, threadIdx.x); }

// CHECK: SUMMARY: CudaSanitizer: out-of-bounds {{.*}} in suspect(int*)
__global__ void suspect(int *Out) { put(Out, threadIdx.x); }

// The stray store lands in the allocation's padding, and harms nothing.
static void trustedCase(bool Bug) {
  int *Out = sequence(4);
  trusted<<<1, Bug ? 5 : 4>>>(Out);
  EXPECT(result(Out + 3) == -1);
}

static void suspectCase(bool Bug) {
  int *Out = sequence(4);
  suspect<<<1, Bug ? 5 : 4>>>(Out);
  EXPECT(result(Out + 3) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"trusted", trustedCase}, {"suspect", suspectCase}});
}
