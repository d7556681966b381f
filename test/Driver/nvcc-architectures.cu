// cudasan-nvcc compiles for the virtual architecture and assembles for the real
// one, with no warning about the macros that Clang defines too.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// DEFINE: %{nvcc} = %prefix/bin/cudasan-nvcc %s -arch=compute_80 -code=sm_90
// RUN: %{nvcc} -c -o %t.o 2>&1 | count 0
// RUN: llvm-strings %t.o | FileCheck %s --implicit-check-not="-arch sm_80"
// RUN: %{nvcc} -rdc=true -DSEPARATE -o %t 2>&1 | count 0
// RUN: llvm-strings %t | FileCheck %s --implicit-check-not="-arch sm_80"
// CHECK: -arch sm_90

// RUN: %{nvcc} -fsanitize-cuda-device=cpu -o %t %stand_ins/lib64/libcudart.so 2>&1 | count 0

// RUN: %{nvcc} -M -odir out | FileCheck %s --check-prefix=RULE
// RULE: {{^}}out/nvcc-architectures.o:

static_assert(__CUDA_ARCH_LIST__ == 800);
#ifdef __CUDA_ARCH__
static_assert(__CUDA_ARCH__ == 800);
#endif
#if defined(SEPARATE) != defined(__CUDACC_RDC__)
#error __CUDACC_RDC__ does not follow -rdc
#endif

__global__ void put(int *Out) { *Out = 1; }

int main() { put<<<1, 1>>>(nullptr); }
