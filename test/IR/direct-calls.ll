; An indirect call becomes direct for the functions that it could rightly call.
;
; RUN: %opt_device -passes=%until_bind %s | FileCheck %s

@table = addrspace(1) global [2 x ptr] [ptr @small, ptr @large]

define void @small(ptr byval([2 x i32]) %pair) {
  ret void
}

define void @large(ptr byval([6 x i32]) %six) {
  ret void
}

; CHECK-LABEL: void @caller(
; CHECK-NOT: @large
; CHECK: icmp eq ptr %callee, @small
; CHECK-NOT: @large
; CHECK: ret void
define ptx_kernel void @caller(ptr %callee) {
  %pair = alloca [2 x i32]
  call void %callee(ptr byval([2 x i32]) %pair)
  ret void
}
