// A build for the GPU that finds none names the CPU device's flag, once.
//
// RUN: %clangxx_gpu -O1 %s -o %t
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run --silent %t nothing
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run %t count 2>&1 | FileCheck %s
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run %t choose 2>&1 | FileCheck %s
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run %t describe 2>&1 | FileCheck %s
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run %t launch 2>&1 | FileCheck %s
// RUN: env CUDA_VISIBLE_DEVICES=-1 %run %t all 2>&1 | FileCheck %s
//
// CHECK-NOT: {{.}}
// CHECK: {{^}}CudaSanitizer: no GPU was found; {{.*}} -fsanitize-cuda-device=cpu{{$}}
// CHECK-NOT: {{.}}

#include <cstring>

__global__ void nothing() {}

int main(int, char **Argv) {
  auto Wants = [&](const char *Call) {
    return strcmp(Argv[1], Call) == 0 || strcmp(Argv[1], "all") == 0;
  };
  int Count;
  cudaDeviceProp Properties;
  if (Wants("count"))
    cudaGetDeviceCount(&Count);
  if (Wants("choose"))
    cudaSetDevice(0);
  if (Wants("describe"))
    cudaGetDeviceProperties(&Properties, 0);
  if (Wants("launch"))
    nothing<<<1, 1>>>();
}
