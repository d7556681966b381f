; A kernel that looks up an argument has two more entries, which the host tells
; the bounds.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s

; The kernel itself keeps its parameters, and asks the shadow.
; CHECK-LABEL: void @argument(ptr %p, i32 %i)
; CHECK: @__cudasan_context
; CHECK: @__cudasan_judge_group
define ptx_kernel void @argument(ptr %p, i32 %i) {
  %at = getelementptr i32, ptr %p, i32 %i
  store i32 0, ptr %at
  ret void
}

define ptx_kernel void @loaded(ptr %table) {
  %p = load ptr, ptr %table
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @no_room(ptr %p, ptr byval([4000 x i8]) %large) {
  store i32 0, ptr %p
  ret void
}

; For an allocation's start: one comparison, which is final.
; CHECK-LABEL: void @"argument$boundedWhole
; CHECK-NOT: icmp
; CHECK: icmp ult i32 %i,
; CHECK-NOT: {{icmp|@__cudasan_context}}
; CHECK: label %cudasan.ok
; CHECK-NOT: @__cudasan_judge

; Any other pointer may be biased.
; CHECK-LABEL: void @"argument$boundedInterior
; CHECK: @__cudasan_judge_group

; The host cannot know a pointer in device memory.
; CHECK-LABEL: void @"loaded$boundedWhole
; CHECK: @__cudasan_context
; CHECK: @__cudasan_judge_group

; CHECK-NOT: no_room$bounded
