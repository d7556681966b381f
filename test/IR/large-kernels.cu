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

template <int Steps> [[gnu::noinline]] __device__ void update(float *Data) {
  *Data = iterate<Steps>(*Data);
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

// Callees count, since ptxas copies them for each entry.
// CHECK-LABEL: largeWithCallee:
// CHECK: 1 entries
__global__ void largeWithCallee(float *Data) {
  update<2000>(Data);
  Data[1] = iterate<2000>(Data[1]);
}
// A kernel that leaves all checks to callees gains less from an entry.
// CHECK-LABEL: callsSmall:
// CHECK: 1 entries
__global__ void callsSmall(float *Data) { update<100>(Data); }
// CHECK-LABEL: callsLarge:
// CHECK: 0 entries
__global__ void callsLarge(float *Data) { update<2000>(Data); }
// CHECK-LABEL: checksAndCalls:
// CHECK: 2 entries
__global__ void checksAndCalls(float *Data) {
  update<2000>(Data);
  Data[1] = 0;
}
}
