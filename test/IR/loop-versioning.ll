; A loop gets a copy without its affine checks, chosen by testing both its ends.
;
; RUN: %opt_device -passes=%until_bind %s | FileCheck %s

; CHECK-LABEL: void @affine(
; CHECK: {{^}}loop.checked:
; CHECK: "//cudasan"
; CHECK: {{^}}loop:
; CHECK-NOT: "//cudasan"
; CHECK: ret void
define ptx_kernel void @affine(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The index is affine; what it selects is not.
; CHECK-LABEL: void @gather(
; CHECK: {{^}}loop.checked:
; CHECK-COUNT-2: "//cudasan"
; CHECK: {{^}}loop:
; CHECK-NOT: "//cudasan"
; CHECK: load i64
; CHECK: "//cudasan"
; CHECK-NEXT: store i32
define ptx_kernel void @gather(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %slot = getelementptr i64, ptr %q, i64 %i
  %j = load i64, ptr %slot
  %at = getelementptr i32, ptr %p, i64 %j
  store i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: void @quadratic(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @quadratic(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %j = mul i64 %i, %i
  %at = getelementptr i32, ptr %p, i64 %j
  store i32 0, ptr %at, align 1
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: void @conditional(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @conditional(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  %odd = trunc i64 %i to i1
  br i1 %odd, label %then, label %latch
then:
  store i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Threads in different copies would wait at different barriers.
; CHECK-LABEL: void @barrier(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @barrier(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: void @volatile(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @volatile(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  store volatile i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; As in `if (bias) sum += bias[i]`.
; CHECK-LABEL: void @invariant_if(
; CHECK: {{^}}loop.checked:
; CHECK: "//cudasan"
; CHECK: {{^}}loop:
; CHECK-NOT: "//cudasan"
; CHECK: ret void
define ptx_kernel void @invariant_if(ptr %p, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  br i1 %c, label %then, label %latch
then:
  store i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: void @varying_if(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @varying_if(ptr %p, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  %c = icmp ult i64 %i, %m
  br i1 %c, label %then, label %latch
then:
  store i32 0, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Clang marks all inline PTX as convergent, and none as sure to return. The trip
; count of a loop with a stride depends on the latter.
; CHECK-LABEL: void @half_arithmetic(
; CHECK: {{^}}loop.checked:
; CHECK: "//cudasan"
; CHECK: {{^}}loop:
; CHECK-NOT: "//cudasan"
; CHECK: ret void
define ptx_kernel void @half_arithmetic(ptr %p, i32 %first, i32 %n, i16 %h) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i32 %i
  %f = call float asm "{ cvt.f32.f16 $0, $1; }", "=f,h"(i16 %h) convergent nounwind
  store float %f, ptr %at
  br label %latch
latch:
  %next = add nsw i32 %i, 128
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: void @shuffle_in_ptx(
; CHECK-NOT: loop.checked
; CHECK: {{^}}loop:
; CHECK: "//cudasan"
; CHECK-NOT: loop.checked
; CHECK: ret void
define ptx_kernel void @shuffle_in_ptx(ptr %p, i64 %n, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  %s = call i32 asm "shfl.sync.down.b32 $0, $1, 1, 31, -1;", "=r,r"(i32 %x) convergent
  store i32 %s, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
