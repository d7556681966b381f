; A marker is dropped only where its access cannot be out of bounds.
;
; RUN: %opt_device -passes=%until_fold %s | FileCheck %s --implicit-check-not=//cudasan

@a = addrspace(1) global [8 x i32] zeroinitializer

; CHECK-LABEL: @last_element(
define void @last_element() {
  %at = getelementptr i32, ptr addrspace(1) @a, i64 7
  store i32 0, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @past_the_end(
; CHECK: "//cudasan"
define void @past_the_end() {
  %at = getelementptr i32, ptr addrspace(1) @a, i64 8
  store i32 0, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @before_the_start(
; CHECK: "//cudasan"
define void @before_the_start() {
  %at = getelementptr i32, ptr addrspace(1) @a, i64 -1
  store i32 0, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @straddles_the_end(
; CHECK: "//cudasan"
define void @straddles_the_end() {
  %at = getelementptr i32, ptr addrspace(1) @a, i64 7
  store i64 0, ptr addrspace(1) %at, align 4
  ret void
}

; CHECK-LABEL: @masked(
define void @masked(i64 %x) {
  %i = and i64 %x, 7
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @masked_too_little(
; CHECK: "//cudasan"
define void @masked_too_little(i64 %x) {
  %i = and i64 %x, 8
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @guarded(
define void @guarded(i64 %i) {
  %fits = icmp ult i64 %i, 8
  br i1 %fits, label %then, label %done
then:
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

; CHECK-LABEL: @guarded_off_by_one(
; CHECK: "//cudasan"
define void @guarded_off_by_one(i64 %i) {
  %fits = icmp ule i64 %i, 8
  br i1 %fits, label %then, label %done
then:
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

; CHECK-LABEL: @guarded_but_negative(
; CHECK: "//cudasan"
define void @guarded_but_negative(i64 %i) {
  %fits = icmp slt i64 %i, 8
  br i1 %fits, label %then, label %done
then:
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

; CHECK-LABEL: @counted(
define void @counted() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @counted_too_far(
; CHECK: "//cudasan"
define void @counted_too_far() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %i
  store i32 0, ptr addrspace(1) %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @repeated(
; CHECK: "//cudasan"
define void @repeated(ptr %p) {
  store i32 0, ptr %p
  store i16 0, ptr %p
  ret void
}

; CHECK-LABEL: @repeated_wider(
; CHECK: "//cudasan"
; CHECK: "//cudasan"
define void @repeated_wider(ptr %p) {
  store i32 0, ptr %p
  store i64 0, ptr %p
  ret void
}

; CHECK-LABEL: @repeated_on_some_paths(
; CHECK: "//cudasan"
; CHECK: "//cudasan"
define void @repeated_on_some_paths(ptr %p, i1 %c) {
  br i1 %c, label %then, label %done
then:
  store i32 0, ptr %p
  br label %done
done:
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @no_bytes(
define void @no_bytes(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 0, i1 false)
  ret void
}

; CHECK-LABEL: @one_byte(
; CHECK: "//cudasan"
define void @one_byte(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ret void
}

; CHECK-LABEL: @either_local(
define void @either_local(i1 %c) {
  %x = alloca i32
  %y = alloca i32
  %p = select i1 %c, ptr %x, ptr %y
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: @either_local_too_small(
; CHECK: "//cudasan"
define void @either_local_too_small(i1 %c) {
  %x = alloca i32
  %y = alloca i16
  %p = select i1 %c, ptr %x, ptr %y
  store i32 0, ptr %p
  ret void
}
