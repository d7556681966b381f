// Options that are meant for a GPU build do no harm on the CPU device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{cxx} = %cudasan_clangxx -fsanitize=cuda-memory -fsanitize-cuda-device=cpu -Werror -O2
// RUN: %{cxx} %s -o options --offload-arch=native,sm_86,sm_80 --cuda-include-ptx=all \
// RUN:   -foffload-lto -fcuda-short-ptr --no-offload-new-driver --ptxas-path=%t/absent \
// RUN:   -Xcuda-ptxas -v -Xcuda-fatbinary --compress-all -lcudart -lcudadevrt -lcuda 2>&1 | count 0
// RUN: llvm-readelf -d options | not grep libcuda
// RUN: %{cxx} %s -c -o temps.o --offload-arch=sm_86 -save-temps -fgpu-rdc
// RUN: %{cxx} temps.o -o temps
// RUN: %{cxx} %s -o unchecked --offload-arch=sm_86 -fno-sanitize=cuda-memory
// RUN: %clangxx_gpu %s -c -o gpu.o -fgpu-rdc
// RUN: %{cxx} gpu.o -o stray

// RUN: not %{cxx} %s -S -emit-llvm 2>&1 | grep 'add --cuda-host-only'

// Variables may be larger than the host's code reaches, or than a GPU allows.
// RUN: %{cxx} %s -o large -DLARGE -Wno-error 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: warning: {{.*}} has 70000 bytes of constant memory, and a GPU allows 65536

// A debugger finds functions inlined into a kernel, and with -g its variables.
// RUN: llvm-dwarfdump --name='store(int*)' options | grep DW_TAG_subprogram
// RUN: %{cxx} %s -c -o debug.o -g -O0
// RUN: llvm-dwarfdump --name=Where debug.o | grep DW_TAG_formal_parameter

// RUN: %run --exit=1 %t/options 2>&1 | FileCheck %s --check-prefixes=CHECK,REPORT
// RUN: %run --exit=1 %t/temps 2>&1 | FileCheck %s --check-prefixes=CHECK,REPORT
// RUN: %run %t/unchecked 2>&1 | FileCheck %s --check-prefixes=CHECK,UNCHECKED --implicit-check-not=CudaSanitizer
// RUN: %run --exit=1 %t/stray 2>&1 | grep 'does not support code that was built for a GPU'

#include <cstdio>

#ifdef LARGE
__device__ char Huge[1200 << 20];
__constant__ char Table[70000];
#endif

__device__ void store(int *Where) { *Where = 1; }

__global__ void fill(int *Out) {
#ifdef __CUDA_ARCH__
  __shared__ int Architecture;
  if (threadIdx.x == 0)
    Architecture = __CUDA_ARCH__;
  __syncthreads();
  if (threadIdx.x == 1)
    Out[0] = Architecture;
#endif
}

__global__ void overrun(int *Out) { store(Out + 1); }

int main() {
  int *Out;
  cudaMallocManaged(&Out, sizeof(int));
  fill<<<1, 2>>>(Out);
  cudaDeviceSynchronize();
  // CHECK: architecture 860
  fprintf(stderr, "architecture %d\n", *Out);
  // REPORT: SUMMARY: CudaSanitizer: out-of-bounds {{.*}} in overrun(int*)
  // UNCHECKED: WARNING: CudaSanitizer: kernels ran, but none was checked
  overrun<<<1, 1>>>(Out);
  cudaDeviceSynchronize();
}
