// A report's every line, on standard error, once however many threads fail.
//
// BUILDS: -O0, -O2, -O0 -g, -O3 -g
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overrun 2> %t.err | count 0
// RUN: FileCheck %s --match-full-lines --implicit-check-not=ERROR < %t.err

#include "../Inputs/Cases.h"

// CHECK: =={{[0-9]+}}==ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
// CHECK-NEXT: by thread ({{[0-9]+}},1,2) of block (0,3,1), device 0

__device__ __forceinline__ void inner(float *Cell) {
  // CHECK-NEXT: #0 inner(float*) {{.*}}format.cu:[[#STORE:@LINE+1]]:[[#COLUMN:]]
  *Cell = 1;
}

__device__ void outer(float *Cells, int I) {
  // CHECK-NEXT: #1 outer(float*, int) {{.*}}format.cu:[[@LINE+1]]:3
  inner(Cells + I);
}

namespace demo {
__global__ void mark(float *Cells, int I) {
  if (threadIdx.y == 1 && threadIdx.z == 2 && blockIdx.y == 3 &&
      blockIdx.z == 1)
    // CHECK-NEXT: #2 demo::mark(float*, int) {{.*}}format.cu:[[@LINE+1]]:5
    outer(Cells, I);
}
} // namespace demo

int main(int Argc, char **) {
  float *Cells;
  // CHECK: 0x{{[0-9a-f]+}} is 20 bytes after the 40-byte allocation that argument 'Cells' points into (element 15 of 10)
  // CHECK-NEXT: allocated by cudaMalloc at:
  // CHECK-NEXT: #0 main {{.*}}format.cu:[[@LINE+1]]
  EXPECT_OK(cudaMalloc(&Cells, 10 * sizeof(float)));
  // CHECK: kernel demo::mark<<<(1,4,2), (64,2,3)>>> launched at:
  // CHECK-NEXT: #0 main {{.*}}format.cu:[[@LINE+1]]
  demo::mark<<<dim3(1, 4, 2), dim3(64, 2, 3)>>>(Cells, Argc > 1 ? 15 : 9);
  // CHECK: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}format.cu:[[#STORE]]:[[#COLUMN]] in demo::mark(float*, int)
  EXPECT(result(Cells + 9) == 1);
}
