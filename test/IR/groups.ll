; Neighbouring checks share one branch, up to whatever could observe the difference.
;
; Each group's fast path goes on in a block named cudasan.ok.
; RUN: %opt_device -passes=cudasan %s | FileCheck %s --implicit-check-not='{{^}}cudasan.ok'

@a = addrspace(1) global [64 x i32] zeroinitializer
declare void @unknown()

; CHECK-LABEL: void @two_objects(
; CHECK: {{^}}cudasan.ok
define void @two_objects(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_arithmetic(
; CHECK: {{^}}cudasan.ok
define void @across_arithmetic(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %m = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_call(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_call(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  call void @unknown()
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_barrier(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_barrier(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_store(
; CHECK: {{^}}cudasan.ok
define void @across_store(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr addrspace(1) @a
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_volatile(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_volatile(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store volatile i32 0, ptr addrspace(1) @a
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_atomic(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_atomic(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %old = atomicrmw add ptr addrspace(1) @a, i32 1 monotonic
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_fence(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_fence(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  fence seq_cst
  %y = load i32, ptr %q
  ret void
}

; The index must not be loaded before its own check.
; CHECK-LABEL: void @dependent(
; CHECK: {{^}}cudasan.ok
; CHECK: %i = load i64, ptr %p
; CHECK: {{^}}cudasan.ok
define void @dependent(ptr %p, ptr %q) {
  %i = load i64, ptr %p
  %at = getelementptr i32, ptr %q, i64 %i
  store i32 0, ptr %at
  ret void
}

; CHECK-LABEL: void @across_plain_ptx(
; CHECK: {{^}}cudasan.ok
define void @across_plain_ptx(ptr %p, ptr %q) {
  %x = call i32 asm sideeffect "ld.global.nc.u32 $0, [$1];", "=r,l"(ptr %p) convergent
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_ordered_ptx(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_ordered_ptx(ptr %p, ptr %q) {
  %x = call i32 asm sideeffect "ld.acquire.gpu.u32 $0, [$1];", "=r,l"(ptr %p) convergent
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_shuffle(
; CHECK: {{^}}cudasan.ok
define void @across_shuffle(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %s = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %x, i32 1, i32 31)
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_warp_barrier(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_warp_barrier(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %y = load i32, ptr %q
  ret void
}

; CHECK-LABEL: void @across_half_arithmetic(
; CHECK: {{^}}cudasan.ok
define void @across_half_arithmetic(ptr %p, ptr %q) {
  %x = load i16, ptr %p
  %f = call float asm "{ cvt.f32.f16 $0, $1; }", "=f,h"(i16 %x) convergent
  store float %f, ptr %q
  ret void
}

; The thread may never come to the second access.
; CHECK-LABEL: void @across_exit(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @across_exit(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  call void asm sideeffect "{ .reg .pred p; setp.eq.u32 p, $0, 0; @p exit; }", "r"(i32 %x) convergent
  %y = load i32, ptr %q
  ret void
}

; The access under the condition passes where that is false. Only the slow path
; turns the condition into a number.
; CHECK-LABEL: void @into_short_if(
; CHECK-NOT: select i1 %c
; CHECK: xor i1 %c, true
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.failed
; CHECK: select i1 %c, i32 0, i32 1
define void @into_short_if(ptr %p, i64 %i, i64 %j, i1 %c) {
entry:
  %x = load i32, ptr %p
  br i1 %c, label %then, label %join
then:
  %at = getelementptr i32, ptr %p, i64 %i
  %y = load i32, ptr %at
  br label %join
join:
  %last = getelementptr i32, ptr %p, i64 %j
  %z = load i32, ptr %last
  ret void
}

; The last check must not come before the one that is left in the `if`.
; CHECK-LABEL: void @if_with_dependent(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @if_with_dependent(ptr %p, i64 %j, i1 %c) {
entry:
  %i = load i64, ptr %p
  br i1 %c, label %then, label %join
then:
  %at = getelementptr i32, ptr %p, i64 %i
  %y = load i32, ptr %at
  br label %join
join:
  %last = getelementptr i32, ptr %p, i64 %j
  %z = load i32, ptr %last
  ret void
}

; CHECK-LABEL: void @if_with_barrier(
; CHECK: {{^}}cudasan.ok
; CHECK: {{^}}cudasan.ok
define void @if_with_barrier(ptr %p, ptr %q, i1 %c) {
entry:
  %x = load i32, ptr %p
  br i1 %c, label %then, label %join
then:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %join
join:
  %z = load i32, ptr %q
  ret void
}
