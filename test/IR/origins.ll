; Bounds follow a pointer through choices and rounding, back to its root.
;
; RUN: %opt_device -passes=%until_bind %s | FileCheck %s --implicit-check-not='call {{.*}}@__cudasan_look_up'

; CHECK-LABEL: void @select(
; CHECK-DAG: [[P:%.+]] = ptrtoint ptr %p to
; CHECK-DAG: [[Q:%.+]] = ptrtoint ptr %q to
; CHECK-DAG: call {{.*}}@__cudasan_look_up(i64 [[P]])
; CHECK-DAG: call {{.*}}@__cudasan_look_up(i64 [[Q]])
; CHECK:     [[ROOT:%.+]] = select i1 %c, i64 [[P]], i64 [[Q]]
; CHECK:     "//cudasan"{{.*}}, i64 [[ROOT]])
define ptx_kernel void @select(ptr %p, ptr %q, i1 %c) {
  %either = select i1 %c, ptr %p, ptr %q
  store i32 0, ptr %either
  ret void
}

; Only the side that is not static is looked up.
; CHECK-LABEL: void @phi(
; CHECK: [[P:%.+]] = ptrtoint ptr %p to
; CHECK: call {{.*}}@__cudasan_look_up(i64 [[P]])
; CHECK: [[ROOT:%.+]] = phi i64 [ [[P]], %entry ], [ -{{[0-9]+}}, %then ]
; CHECK: "//cudasan"{{.*}}, i64 [[ROOT]])
define ptx_kernel void @phi(ptr %p, i1 %c) {
entry:
  %local = alloca i32
  br i1 %c, label %then, label %done
then:
  br label %done
done:
  %either = phi ptr [ %p, %entry ], [ %local, %then ]
  store i32 0, ptr %either
  ret void
}

; CHECK-LABEL: void @walk(
; CHECK: [[P:%.+]] = ptrtoint ptr %p to
; CHECK: call {{.*}}@__cudasan_look_up(i64 [[P]])
; CHECK: "//cudasan"{{.*}}, i64 [[P]])
define ptx_kernel void @walk(ptr %p) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %step = load i64, ptr %at
  %next = getelementptr i8, ptr %at, i64 %step
  br label %loop
}

; CHECK-LABEL: void @loaded(
; CHECK: call {{.*}}@__cudasan_look_up
; CHECK: [[ROW:%.+]] = ptrtoint ptr %row to
; CHECK: call {{.*}}@__cudasan_look_up(i64 [[ROW]])
; CHECK: "//cudasan"{{.*}}, i64 [[ROW]])
define ptx_kernel void @loaded(ptr %table) {
  %row = load ptr, ptr %table
  store i32 0, ptr %row
  ret void
}

; CHECK-LABEL: void @rounded(
; CHECK: [[P:%[0-9a-z.]+]] = ptrtoint ptr %p to
; CHECK: call {{.*}}@__cudasan_look_up(i64 [[P]])
; CHECK: "//cudasan"{{.*}}, i64 [[P]])
define ptx_kernel void @rounded(ptr %p) {
  %bits = ptrtoint ptr %p to i64
  %up = add i64 %bits, 15
  %down = and i64 %up, -16
  %aligned = inttoptr i64 %down to ptr
  store i32 0, ptr %aligned
  ret void
}

; A variable term could lead to another object, so the sum is a root.
; CHECK-LABEL: void @displaced(
; CHECK: call {{.*}}@__cudasan_look_up(i64 %sum)
; CHECK: "//cudasan"{{.*}}, i64 %sum)
define ptx_kernel void @displaced(ptr %p, i64 %distance) {
  %bits = ptrtoint ptr %p to i64
  %sum = add i64 %bits, %distance
  %moved = inttoptr i64 %sum to ptr
  store i32 0, ptr %moved, align 1
  ret void
}
