; A function that reaches its caller's variables through a closure is inlined,
; so that they go to registers. One whose behaviour that could change is not.
;
; RUN: %opt_device -passes=%until_bind %s | FileCheck %s

define internal i32 @read(ptr %closure) {
  %captured = load ptr, ptr %closure
  %value = load i32, ptr %captured
  ret i32 %value
}

; Only the store to %out is left to check.
; CHECK-LABEL: void @integer(
; CHECK-NOT: {{alloca|@read}}
; CHECK: "//cudasan"
; CHECK: store i32 7, ptr %out
define ptx_kernel void @integer(ptr %out) {
  %variable = alloca i32
  %closure = alloca ptr
  store i32 7, ptr %variable
  store ptr %variable, ptr %closure
  %value = call i32 @read(ptr %closure)
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: void @marked_noinline(
; CHECK: call {{.*}} @read
define ptx_kernel void @marked_noinline(ptr %out) {
  %variable = alloca i32
  %closure = alloca ptr
  store i32 7, ptr %variable
  store ptr %variable, ptr %closure
  %value = call i32 @read(ptr %closure) noinline
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: void @captures_float(
; CHECK: call {{.*}} @read
define ptx_kernel void @captures_float(ptr %out) {
  %variable = alloca [1 x float]
  %closure = alloca ptr
  store float 7.0, ptr %variable
  store ptr %variable, ptr %closure
  %value = call i32 @read(ptr %closure)
  store i32 %value, ptr %out
  ret void
}

define internal float @scale(ptr %closure, float %factor) {
  %captured = load ptr, ptr %closure
  %value = load i32, ptr %captured
  %real = sitofp i32 %value to float
  %product = fmul contract float %real, %factor
  ret float %product
}

; CHECK-LABEL: void @could_fuse(
; CHECK: call {{.*}} @scale
define ptx_kernel void @could_fuse(ptr %out, float %x) {
  %variable = alloca i32
  %closure = alloca ptr
  store i32 7, ptr %variable
  store ptr %variable, ptr %closure
  %product = call float @scale(ptr %closure, float %x)
  %sum = fadd contract float %product, %x
  store float %sum, ptr %out
  ret void
}

define internal i32 @wait_and_read(ptr %closure) convergent {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %captured = load ptr, ptr %closure
  %value = load i32, ptr %captured
  ret i32 %value
}

; CHECK-LABEL: void @barrier(
; CHECK: call {{.*}} @wait_and_read
define ptx_kernel void @barrier(ptr %out) convergent {
  %variable = alloca i32
  %closure = alloca ptr
  store i32 7, ptr %variable
  store ptr %variable, ptr %closure
  %value = call i32 @wait_and_read(ptr %closure)
  store i32 %value, ptr %out
  ret void
}

; Arithmetic on __half is inline PTX with integer operands, which ptxas fuses.
define internal i16 @scale_half(ptr %closure, i16 %factor) convergent {
  %captured = load ptr, ptr %closure
  %value = load i16, ptr %captured
  %product = call i16 asm "{ mul.f16 $0, $1, $2; }", "=h,h,h"(i16 %value, i16 %factor) convergent
  ret i16 %product
}

; CHECK-LABEL: void @could_fuse_halves(
; CHECK: call {{.*}} @scale_half
define ptx_kernel void @could_fuse_halves(ptr %out, i16 %x) convergent {
  %variable = alloca i16
  %closure = alloca ptr
  store i16 %x, ptr %variable
  store ptr %variable, ptr %closure
  %product = call i16 @scale_half(ptr %closure, i16 %x)
  %sum = call i16 asm "{ add.f16 $0, $1, $2; }", "=h,h,h"(i16 %product, i16 %x) convergent
  store i16 %sum, ptr %out
  ret void
}
