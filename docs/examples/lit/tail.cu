// The last block must stop at the array's end. The test shows that it would
// notice if the guard went missing.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// RUN: %cxx %s -o %t && %t
// RUN: %cxx -DNO_GUARD %s -o %t && not %t 2>&1 | FileCheck %s

__global__ void clear(float *x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef NO_GUARD
  if (i >= n)
    return;
#endif
  x[i] = 0; // CHECK: out-of-bounds {{.*}}tail.cu:[[@LINE]]
}

int main() {
  float *x = nullptr;
  cudaMalloc(&x, 100 * sizeof(float));
  clear<<<4, 32>>>(x, 100);
  cudaDeviceSynchronize();
}
