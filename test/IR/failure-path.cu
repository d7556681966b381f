// A report never comes back, and the device runtime is inlined but for its slow
// paths.
//
// RUN: %device_sanitized -O2 %s -o - | FileCheck %s --implicit-check-not=_ZN7cudasan
// RUN: %device_sanitized -O2 -fsanitize-recover=cuda-memory %s -o - | FileCheck %s --check-prefix=RECOVER --implicit-check-not=_ZN7cudasan

// CHECK-LABEL: .entry gather(
// CHECK: call{{.*}} __cudasan_report
// CHECK-NOT: bra
// CHECK: exit;
// RECOVER-LABEL: .entry gather(
// RECOVER-COUNT-3: call{{.*}} __cudasan_recover
// RECOVER-NOT: __cudasan_report
extern "C" __global__ void gather(int *Out, const int *In, const int *Index) {
  Out[threadIdx.x] = In[Index[threadIdx.x]];
}
