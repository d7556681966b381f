// A multimem release orders earlier writes, as a fence does, and an acquire reads
// a flag. No GPU without NVLink multicast can run them.
//
// RUN: %clangxx_gpu -fsanitize=cuda-race --offload-arch=sm_90 -O0 --cuda-device-only -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s

// CHECK-LABEL: define {{.*}}publish
// CHECK: call void @__cudasan_hand_off(i64 {{.*}}, i32 14)
// CHECK-NEXT: multimem.red.release
// CHECK: call void @__cudasan_hand_off(i64 {{.*}}, i32 2)
// CHECK-NEXT: multimem.red.relaxed
// CHECK: call void @__cudasan_hand_off(i64 {{.*}}, i32 1)
// CHECK-NEXT: multimem.ld_reduce.acquire
__global__ void publish(int *Data, int *Flag) {
  *Data = 1;
  asm volatile("multimem.red.release.sys.add.u32 [%0], 1;" ::"l"(Flag));
  asm volatile("multimem.red.relaxed.sys.add.u32 [%0], 1;" ::"l"(Flag));
  asm volatile("multimem.ld_reduce.acquire.sys.add.u32 %0, [%1];"
               : "=r"(*Data)
               : "l"(Flag));
}
