// A large kernel gets fewer entries, since each takes as long to compile as it.
//
// RUN: %device_sanitized -O2 -emit-llvm %s -o - | %python %S/Inputs/describe.py | FileCheck %s

/// Each step is two instructions.
template <int Steps> [[gnu::always_inline]] __device__ float iterate(float X) {
  if constexpr (Steps == 1)
    return X * X + 1;
  else
    return iterate<Steps / 2>(iterate<Steps - Steps / 2>(X));
}

extern "C" {
// CHECK-LABEL: small:
// CHECK: 2 entries
__global__ void small(float *Data) { *Data = iterate<2500>(*Data); }
// CHECK-LABEL: large:
// CHECK: 1 entries
__global__ void large(float *Data) { *Data = iterate<4000>(*Data); }
// CHECK-LABEL: huge:
// CHECK: 0 entries
__global__ void huge(float *Data) { *Data = iterate<5500>(*Data); }
}
