; Under -fgpu-rdc, bounds follow a pointer into another file's function even if
; its name starts with "cuda". CUDA's own functions are called as they are.
; RUN: %opt_cudasan -passes=cudasan -cudasan-rdc -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

declare void @cudaScale(ptr)
declare i32 @cudaGetDevice(ptr)
declare i32 @cudaEventRecord_ptsz(ptr, ptr)

; CHECK-LABEL: define {{.*}} @kernel(
; CHECK: call void @"cudaScale$cudasan"(ptr %p, i64
; CHECK: call i32 @cudaGetDevice(ptr %p)
; CHECK: call i32 @cudaEventRecord_ptsz(ptr %p, ptr null)
define ptx_kernel void @kernel(ptr %p) {
  call void @cudaScale(ptr %p)
  call i32 @cudaGetDevice(ptr %p)
  call i32 @cudaEventRecord_ptsz(ptr %p, ptr null)
  ret void
}
