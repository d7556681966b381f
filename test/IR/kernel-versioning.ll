; A kernel has a copy for arguments that start allocations. There a failed check
; of theirs is final, and their own alignment needs none.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s

; CHECK-LABEL: void @argument(
; CHECK: label %cudasan.general.whole, label %cudasan.general,
; CHECK: {{^}}cudasan.general:
; CHECK: and i64 {{.*}}, 3
; CHECK-COUNT-1: call void @__cudasan_resolve_in_memory
; CHECK-NOT: call void @__cudasan_resolve_in_memory
define ptx_kernel void @argument(ptr %p, i64 %i) {
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  ret void
}

; A loaded pointer may be biased in either copy.
; CHECK-LABEL: void @loaded(
; CHECK-COUNT-3: call void @__cudasan_resolve_in_memory
; CHECK-NOT: call void @__cudasan_resolve_in_memory
define ptx_kernel void @loaded(ptr %table) {
  %p = load ptr, ptr %table
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: void @scoped_name(
; CHECK: cudasan.general.whole
define ptx_kernel void @scoped_name(ptr %p) {
  call void asm sideeffect "{ .reg .pred done; }", ""()
  store i32 0, ptr %p
  ret void
}

; A copy would declare the name twice.
; CHECK-LABEL: void @lasting_name(
; CHECK-NOT: cudasan.general
; CHECK: ret void
define ptx_kernel void @lasting_name(ptr %p) {
  call void asm sideeffect ".reg .pred done;", ""()
  store i32 0, ptr %p
  ret void
}
