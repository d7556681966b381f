; Unreachable code, irreducible loops and vectors of pointers give valid, checked IR.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s --implicit-check-not=//cudasan

; CHECK-LABEL: void @unreachable_cycle(
; CHECK: __cudasan_{{report|judge}}_group
define ptx_kernel void @unreachable_cycle(ptr %p) {
entry:
  br label %done
dead:
  %self = getelementptr i8, ptr %self, i64 1
  store i8 0, ptr %self
  br label %done
done:
  %either = phi ptr [ %p, %entry ], [ %self, %dead ]
  store i8 0, ptr %either
  ret void
}

; CHECK-LABEL: void @irreducible(
; CHECK: __cudasan_{{report|judge}}_group
define ptx_kernel void @irreducible(ptr %p, ptr %q, i32 %n) {
entry:
  switch i32 %n, label %left [ i32 1, label %right
                               i32 2, label %right ]
left:
  %l = phi ptr [ %p, %entry ], [ %r, %right ]
  store i8 0, ptr %l
  br label %right
right:
  %r = phi ptr [ %q, %entry ], [ %q, %entry ], [ %l, %left ]
  store i16 0, ptr %r
  br label %left
}

; CHECK-LABEL: void @vector_of_pointers(
; CHECK: __cudasan_{{report|judge}}_group
define ptx_kernel void @vector_of_pointers(ptr %p, <2 x i64> %i) {
  %both = getelementptr i32, ptr %p, <2 x i64> %i
  %one = extractelement <2 x ptr> %both, i32 1
  store i32 0, ptr %one
  ret void
}
