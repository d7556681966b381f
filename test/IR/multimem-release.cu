// A multimem release orders earlier writes, as a fence does, and an acquire reads
// a flag. No GPU without NVLink multicast can run them.
//
// RUN: %clangxx_gpu -fsanitize=cuda-race --offload-arch=sm_90 -O0 --cuda-device-only -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s

// CHECK-LABEL: define {{.*}}publish
// Its address stands for others too, so the flag counts as unknown: channel 4.
// CHECK: call void @__cudasan_fence(i64 {{.*}}, i32 2)
// CHECK-NEXT: call void @__cudasan_signal(i64 {{.*}}, i32 4, i64 0, i64 0)
// CHECK-NEXT: multimem.red.release
// CHECK-NOT: @__cudasan_fence
// CHECK: call void @__cudasan_signal(i64 {{.*}}, i32 4, i64 0, i64 0)
// CHECK-NEXT: multimem.red.relaxed
// CHECK: multimem.ld_reduce.acquire
// CHECK-NEXT: call void @__cudasan_acquire(i64 {{.*}}, i32 4, i64 0, i64 0)
__global__ void publish(int *Data, int *Flag) {
  *Data = 1;
  asm volatile("multimem.red.release.sys.add.u32 [%0], 1;" ::"l"(Flag));
  asm volatile("multimem.red.relaxed.sys.add.u32 [%0], 1;" ::"l"(Flag));
  asm volatile("multimem.ld_reduce.acquire.sys.add.u32 %0, [%1];"
               : "=r"(*Data)
               : "l"(Flag));
}
