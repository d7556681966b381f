// A failed group stores its indices and makes one call. Where that is sure to
// report, the thread exits.
//
// RUN: %device_sanitized -O2 %s -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=_ZN7cudasan
// RUN: %device_sanitized -O2 -fsanitize-recover=cuda-memory %s -o - | FileCheck %s --check-prefix=RECOVER --implicit-check-not=_ZN7cudasan

// CHECK-LABEL: .entry gather(
// CHECK-COUNT-2: call{{.*}} __cudasan_judge_group
// CHECK-NOT: call{{.*}} __cudasan_
// CHECK: End function
// CHECK-LABEL: .entry gather$boundedWhole
// CHECK: call{{.*}} __cudasan_report_group
// CHECK-NOT: bra
// CHECK: exit;
// RECOVER-LABEL: .entry gather(
// RECOVER-COUNT-2: call{{.*}} __cudasan_recover_group
// RECOVER-NOT: call{{.*}} __cudasan_report_group
extern "C" __global__ void gather(int *Out, const int *In, const int *Index) {
  Out[threadIdx.x] = In[Index[threadIdx.x]];
}

// An atomic may enclose the end of an object, but not an allocation's start.
// CHECK-LABEL: .entry count$boundedWhole
// CHECK-NOT: __cudasan_judge_group
// CHECK-LABEL: .entry count$boundedInterior
// CHECK: __cudasan_judge_group
extern "C" __global__ void count(int *Bins, int Bin) {
  __nvvm_atom_add_gen_i(Bins + Bin, 1);
}
