; Accesses at constant distances share one comparison that covers them all.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s

@a = internal addrspace(3) global [100 x i32] undef

; 16 of the 400 bytes.
; CHECK-LABEL: void @forwards(
; CHECK: icmp ult i32 %i, 97
; CHECK-NOT: icmp
; CHECK: br i1 {{.*}}, label %cudasan.ok
define ptx_kernel void @forwards(i32 %i, i32 %other) {
  %j = add nsw i32 %i, 3
  %first = getelementptr i32, ptr addrspace(3) @a, i32 %i
  %second = getelementptr i32, ptr addrspace(3) @a, i32 %j
  store i32 1, ptr addrspace(3) %first
  store i32 2, ptr addrspace(3) %second
  ret void
}

; The span starts at the later access.
; CHECK-LABEL: void @backwards(
; CHECK: [[LOW:%.+]] = {{add|sub}} i32 %i, {{-?}}2
; CHECK: icmp ult i32 [[LOW]], 98
; CHECK-NOT: icmp
; CHECK: br i1 {{.*}}, label %cudasan.ok
define ptx_kernel void @backwards(i32 %i, i32 %other) {
  %j = add nsw i32 %i, -2
  %first = getelementptr i32, ptr addrspace(3) @a, i32 %i
  %second = getelementptr i32, ptr addrspace(3) @a, i32 %j
  store i32 1, ptr addrspace(3) %first
  store i32 2, ptr addrspace(3) %second
  ret void
}

; An index that could wrap is in no small object, but may be in an allocation.
; CHECK-LABEL: void @may_wrap(
; CHECK-COUNT-2: icmp sle i64
; CHECK: br i1 {{.*}}, label %cudasan.ok
define ptx_kernel void @may_wrap(ptr %p, i32 %i) {
  %j = add i32 %i, 3
  %first = getelementptr i32, ptr %p, i32 %i
  %second = getelementptr i32, ptr %p, i32 %j
  store i32 1, ptr %first
  store i32 2, ptr %second
  ret void
}

; A variable distance needs two.
; CHECK-LABEL: void @variable_distance(
; CHECK-COUNT-2: icmp ult i32 {{.*}}, 100
; CHECK: br i1 {{.*}}, label %cudasan.ok
define ptx_kernel void @variable_distance(i32 %i, i32 %other) {
  %j = add nsw i32 %i, %other
  %first = getelementptr i32, ptr addrspace(3) @a, i32 %i
  %second = getelementptr i32, ptr addrspace(3) @a, i32 %j
  store i32 1, ptr addrspace(3) %first
  store i32 2, ptr addrspace(3) %second
  ret void
}
