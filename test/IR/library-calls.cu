// An access in one of the toolkit's functions belongs to the user's call of it.
//
// RUN: %clangxx_gpu --cuda-device-only -O2 -S -Rpass-missed=cudasan %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s < %t

#include <cudasan/cudasan.h>

// CHECK-LABEL: .entry ignored(
// CHECK-NOT: __cudasan
extern "C" CUDASAN_NO_SANITIZE __global__ void ignored(int *Out) {
  // REMARK-DAG: .cu:[[@LINE+1]]:{{.*}} marked CUDASAN_NO_SANITIZE
  atomicAdd(Out, 1);
}

// CHECK-LABEL: .entry checked(
// CHECK: __cudasan_context
extern "C" __global__ void checked(int *Out, cudaTextureObject_t In) {
  // REMARK-DAG: .cu:[[@LINE+1]]:{{.*}} made by inline PTX
  atomicAdd(Out, tex1Dfetch<int>(In, 0));
}
