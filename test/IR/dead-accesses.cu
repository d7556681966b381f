// An access that the optimiser deletes keeps its check, unless it cannot fail.
//
// RUN: %device_sanitized -O3 %s -o - | FileCheck %s

// CHECK-LABEL: .entry unusedLoad(
// CHECK: __cudasan_{{report|judge}}_group
extern "C" __global__ void unusedLoad(int *In, int I) {
  [[maybe_unused]] int Value = In[I];
}

// CHECK-LABEL: .entry neverRead(
// CHECK: __cudasan_{{report|judge}}_group
extern "C" __global__ void neverRead(int I) {
  __shared__ int Tile[8];
  Tile[I] = 1;
}

// CHECK-LABEL: .entry neverReadInBounds(
// CHECK-NOT: __cudasan_{{report|judge}}_group
extern "C" __global__ void neverReadInBounds(int I) {
  __shared__ int Tile[8];
  Tile[I & 7] = 1;
}

// CHECK-LABEL: .entry constantOverflow(
// CHECK: __cudasan_{{report|judge}}_group
extern "C" __global__ void constantOverflow() {
  int Local[4];
  for (int I = 0; I <= 4; ++I)
    Local[I] = I;
}

// CHECK-LABEL: .entry constantFit(
// CHECK-NOT: __cudasan_{{report|judge}}_group
// CHECK: ret;
extern "C" __global__ void constantFit() {
  int Local[4];
  for (int I = 0; I < 4; ++I)
    Local[I] = I;
}

// CHECK-LABEL: .entry unusedLoad$bounded
