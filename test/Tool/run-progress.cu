// A terminal shows a long wait for a kernel's checks, in a line that is erased.
//
// REQUIRES: nvcc
// RUN: %nvcc_plain %s -o %t
// RUN: rm -rf %t.cache
// RUN: env CUDASAN_CACHE_DIR=%t.cache %run %cudasan_run %python %S/Inputs/stall_helper.py %t | FileCheck %s --check-prefixes=CHECK,%device --allow-unused-prefixes
// cpu: CudaSanitizer: compiling a module for the CPU device, 1 s<erase>
// CHECK: CudaSanitizer: adding checks to awaited, 1 s<erase>
// CHECK: {{^}}<erase>{{$}}

__global__ void awaited() {}

int main() {
  awaited<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
