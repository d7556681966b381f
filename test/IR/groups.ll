; Checks in a block share one branch, up to whatever could observe the difference.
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
