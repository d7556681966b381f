// A load leaves a loop as it does in a plain build, and its check goes first.
//
// RUN: %device_sanitized -O2 -emit-llvm -fgpu-rdc %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @"invariant$cudasan.body"(
// CHECK: br i1 {{.*}} label %cudasan.failed
// CHECK: load float, ptr %Scale
// CHECK: fmul
// CHECK: phi i32
// CHECK-NOT: load float, ptr %Scale
// CHECK-LABEL: cudasan.failed:
extern "C" __device__ void invariant(float *__restrict__ Out,
                                     const float *__restrict__ Scale,
                                     const int *Index, float Factor, int N) {
  for (int I = 0; I < N; ++I) {
    const int To = Index[I];
    Out[To] = *Scale * Factor;
  }
}

// CHECK-LABEL: define {{.*}} @"overwritten$cudasan.body"(
// CHECK-NOT: load float, ptr %Scale
// CHECK: phi i32
// CHECK: load float, ptr %Scale
extern "C" __device__ void overwritten(float *Out, const float *Scale,
                                       const int *Index, float Factor, int N) {
  for (int I = 0; I < N; ++I) {
    const int To = Index[I];
    Out[To] = *Scale * Factor;
  }
}

// The check stays for a pointer that may be to a local, so its load must wait.
// CHECK-LABEL: define {{.*}} @"maybeLocal$cudasan.body"(
// CHECK-NOT: load float
// CHECK: icmp sge i64
// CHECK: load float
extern "C" __device__ float maybeLocal(const float *Given, int At, int N) {
  float Own[8] = {};
  Own[N % 8] = 1;
  const float *From = At < 0 ? Given : Own;
  float Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += From[At];
  return Sum;
}
