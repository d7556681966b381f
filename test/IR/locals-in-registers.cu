// Checks do not keep a local variable in memory that would be in registers.
//
// RUN: %device_sanitized -O3 -emit-llvm %s -o - | grep -v 'cudasan.frame = alloca' | FileCheck %s --implicit-check-not='alloca {{[^%]}}' --implicit-check-not='alloca %%struct'

struct Pair {
  float First, Second;
  __device__ void add(float X) { First += X, Second -= X; }
};

static __device__ const float &least(const float &A, const float &B) {
  return B < A ? B : A;
}

// CHECK-LABEL: void @throughReferences(
extern "C" __global__ void throughReferences(float *Out, float X) {
  Pair P = {1, 2};
  P.add(X);
  *Out = least(P.First, P.Second);
}

// CHECK-LABEL: void @unrolled(
extern "C" __global__ void unrolled(float *Data, int N) {
  float Sums[4] = {};
  for (int Row = 0; Row < N; ++Row)
    for (int I = 0; I < 4; ++I)
      Sums[I] += Data[Row * 4 + I];
  for (int I = 0; I < 4; ++I)
    Data[I] = Sums[I];
}

// CHECK-LABEL: void @tile(
extern "C" __global__ void tile(float *C, const float *A, const float *B,
                                int N) {
  float Sums[8][8] = {};
  for (int K = 0; K < N; ++K)
    for (int I = 0; I < 8; ++I)
      for (int J = 0; J < 8; ++J)
        Sums[I][J] += A[K * 8 + I] * B[K * 8 + J];
  for (int I = 0; I < 8; ++I)
    for (int J = 0; J < 8; ++J)
      C[I * 8 + J] = Sums[I][J];
}

// This one is in memory in the plain build too.
// CHECK-LABEL: void @indexed(
// CHECK: alloca [
// CHECK-LABEL: void @"indexed$boundedWhole
// CHECK: alloca [
// CHECK-LABEL: void @"indexed$boundedInterior
// CHECK: alloca [
extern "C" __global__ void indexed(float *Out, int I, int J) {
  float Local[32] = {};
  Local[I] = 1;
  *Out = Local[J];
}
