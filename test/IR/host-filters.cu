// The host object records whether each filter matched a kernel of this file.
//
// DEFINE: %{host} = %clangxx_gpu --cuda-host-only -nogpuinc -nogpulib -include %S/Inputs/Cuda.h -S -emit-llvm -Xclang -fcuda-include-gpubinary -Xclang %t.fatbin %s -o -
// RUN: echo > %t.fatbin
// RUN: %{host} -fsanitize-cuda-kernel=fill -fsanitize-cuda-kernel-exclude=kne=typo | FileCheck %s
// RUN: %{host} | FileCheck %s --check-prefix=NONE --implicit-check-not=cudasan_filters

// CHECK-DAG: [[FILL:@[^ ]+]] = {{.*}} c"-fsanitize-cuda-kernel=fill\00"
// CHECK-DAG: [[TYPO:@[^ ]+]] = {{.*}} c"-fsanitize-cuda-kernel-exclude=kne=typo\00"
// CHECK-DAG: { ptr [[FILL]], i64 1 }, section "cudasan_filters"
// CHECK-DAG: { ptr [[TYPO]], i64 0 }, section "cudasan_filters"
// NONE: @__cudasan_runtime_{{[0-9a-f]+}} = external

// What a kernel's host stub calls.
struct dim3 {
  unsigned X, Y, Z;
};
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **,
                                unsigned long, void *);

__global__ void fill(int *Out) { *Out = 1; }
