// Each of nvcc's arithmetic options chooses the instructions that nvcc would.
//
// DEFINE: %{compile} = %prefix/bin/cudasan-nvcc -arch=sm_90 --cuda-device-only -S %s -o -
// RUN: %{compile} | FileCheck %s -DROOT=rn -DDIVIDE=rn
// RUN: %{compile} -prec-sqrt=false -prec-div=false | FileCheck %s -DROOT=approx -DDIVIDE=full
// RUN: %{compile} --use_fast_math \
// RUN:   | FileCheck %s -DROOT=approx.ftz -DDIVIDE=approx.ftz --check-prefixes=CHECK,FAST
// RUN: %{compile} --ftz=false --prec-div=true --use_fast_math | FileCheck %s -DROOT=approx -DDIVIDE=rn

extern "C" {
// CHECK-LABEL: .func {{.*}} root(
// CHECK: sqrt.[[ROOT]].f32
__attribute__((used)) __device__ float root(float X) { return sqrtf(X); }

// CHECK-LABEL: .func {{.*}} divide(
// CHECK: div.[[DIVIDE]].f32
__attribute__((used)) __device__ float divide(float X, float Y) {
  return X / Y;
}

// FAST-LABEL: .func {{.*}} power(
// FAST-NOT: fma
// FAST: lg2.approx.ftz.f32
// FAST-NOT: fma
// FAST: ex2.approx.ftz.f32
__attribute__((used)) __device__ float power(float X, float Y) {
  return powf(X, Y);
}
}
