// The real ptxas's count for the plain build sets the cap.
//
// RUN: %device_sanitized -O2 %s -o - | FileCheck %s
// RUN: %device_sanitized -O2 -fgpu-rdc %s -o - | FileCheck %s --check-prefix=RDC

#include <cudasan/cudasan.h>

// CHECK-LABEL: .entry small(
// CHECK: .maxnreg 32
extern "C" __global__ void small(float *Out) { *Out = 0; }

// The plain build has no calls for a view's subscripts.
// RDC-LABEL: .entry subscripts(
// RDC-NOT: .entry
// RDC: local_maxnreg 32
extern "C" __global__ void subscripts(cudasan::view<float, 3> A) {
  const int I = threadIdx.x, J = blockIdx.x, K = blockIdx.y;
  A(I, J, K) =
      A(I - 1, J, K) + A(I + 1, J, K) + A(I, J - 1, K) + A(I, J + 1, K);
}

// A kernel with tight launch bounds, in another file, may call this.
// RDC-LABEL: .func light(
// RDC: local_maxnreg 32
extern "C" __device__ void light(float *Out) { *Out = 0; }

// RDC-LABEL: .func heavy(
// RDC: local_maxnreg {{1[0-9][0-9]}}
extern "C" __device__ void heavy(volatile float *Data) {
  float Held[100];
#pragma unroll
  for (int I = 0; I < 100; ++I)
    Held[I] = *Data;
#pragma unroll
  for (int I = 0; I < 100; ++I)
    *Data = Held[99 - I];
}

// CHECK-LABEL: .entry large(
// CHECK: .maxnreg {{1[0-9][0-9]}}
extern "C" __global__ void large(volatile float *Data) { heavy(Data); }
