// ccache returns an old object only if a new compile would give the same one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// REQUIRES: ccache
// DEFINE: %{mode} = CCACHE_SLOPPINESS=time_macros,include_file_mtime,include_file_ctime,system_headers
// DEFINE: %{env} = env CCACHE_DIR=%t/cache %{mode}
// DEFINE: %{args} = -fsanitize-ignorelist=%t/list -MD -MF %t/a.d -c %t/a.cu -o
// DEFINE: %{gpu} = ccache %prefix/lib/cudasan/for-gpu/nvcc %{args}
// RUN: rm -rf %t && mkdir %t && cp %s %t/a.cu && touch %t/list

// RUN: %{env} %{gpu} %t/first.o && %{env} %{gpu} %t/a.o && cmp %t/first.o %t/a.o
// RUN: %{env} ccache --print-stats | FileCheck %s
// CHECK-DAG: cache_miss 1
// CHECK-DAG: preprocessed_cache_hit 1

// RUN: %{env} NVCC_APPEND_FLAGS=-fsanitize=cuda-race %{gpu} %t/a.o && not cmp %t/first.o %t/a.o
// RUN: %{env} ccache %prefix/lib/cudasan/for-cpu/nvcc %{args} %t/a.o && not cmp %t/first.o %t/a.o
// RUN: echo fun:put > %t/list && %{env} %{gpu} %t/a.o && not cmp %t/first.o %t/a.o

// Clang's own -E leaves out code that is only for the device.
// RUN: cp /dev/null %t/list && sed -i 's/= 1;/= 2;/' %t/a.cu
// RUN: %{env} %{gpu} %t/a.o && not cmp %t/first.o %t/a.o

// REDEFINE: %{mode} = CCACHE_DEPEND=1 CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
// RUN: %{env} %{gpu} %t/a.o && cp %t/a.o %t/first.o
// RUN: %{env} NVCC_APPEND_FLAGS=-fsanitize=cuda-race %{gpu} %t/a.o && not cmp %t/first.o %t/a.o

__global__ void put(int *Out) {
#ifdef __CUDA_ARCH__
  Out[threadIdx.x] = 1;
#endif
}
