; In a Fortran kernel's Whole entry, a valid subscript stands for the checks of
; the address and its alignment, and is compared in 32 bits.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s

declare ptr @__cudasan_check_subscript(ptr, i64, i64, i32, i64, i64, i64)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

; CHECK-LABEL: void @"described$boundedWhole
; CHECK-NOT: icmp
; CHECK: icmp ult i32
; CHECK-NOT: icmp
; CHECK: store i32 7
; CHECK-LABEL: void @"described$boundedInterior
; CHECK: icmp ult i64
; CHECK: store i32 7
define ptx_kernel void @described(ptr %a, i64 %upper, i64 %stride) #0 {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = sext i32 %thread to i64
  %offset = mul i64 %i, %stride
  %element = getelementptr i8, ptr %a, i64 %offset
  %at = call ptr @__cudasan_check_subscript(ptr %element, i64 4, i64 0, i32 1, i64 %i, i64 0, i64 %upper)
  store i32 7, ptr %at
  ret void
}

; The host cannot know a bound that is in device memory.
; CHECK-LABEL: void @"loaded_bound$boundedWhole
; CHECK: icmp sle i64
; CHECK: icmp ult i64
; CHECK: store i32 7
@bound = addrspace(1) global i64 0
define ptx_kernel void @loaded_bound(ptr %a, i64 %stride) #0 {
  %upper = load i64, ptr addrspace(1) @bound
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = sext i32 %thread to i64
  %offset = mul i64 %i, %stride
  %element = getelementptr i8, ptr %a, i64 %offset
  %at = call ptr @__cudasan_check_subscript(ptr %element, i64 4, i64 0, i32 1, i64 %i, i64 0, i64 %upper)
  store i32 7, ptr %at
  ret void
}

; An assumed size says nothing of the allocation.
; CHECK-LABEL: void @"assumed_size$boundedWhole
; CHECK: icmp ult i64
; CHECK: store i32 7
define ptx_kernel void @assumed_size(ptr %a, i64 %stride) #0 {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = sext i32 %thread to i64
  %offset = mul i64 %i, %stride
  %element = getelementptr i8, ptr %a, i64 %offset
  %at = call ptr @__cudasan_check_subscript(ptr %element, i64 4, i64 0, i32 1, i64 %i, i64 0, i64 9223372036854775806)
  store i32 7, ptr %at
  ret void
}

attributes #0 = { "cudasan-takes-arrays" }
