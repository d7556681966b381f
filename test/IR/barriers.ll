; Lanes wait for each other before a called function's barrier, but not a kernel's.
;
; RUN: %opt_device -passes=cudasan %s | FileCheck %s --implicit-check-not='call void @llvm.nvvm.bar.warp.sync'

; CHECK-LABEL: void @wait(
; CHECK-NEXT: call void @llvm.nvvm.bar.warp.sync(i32 -1)
; CHECK-NEXT: call void @llvm.nvvm.barrier.cta.sync.all
define void @wait() #0 {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

; CHECK-LABEL: void @kernel(
define ptx_kernel void @kernel() #0 {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

attributes #0 = { "target-cpu"="sm_80" "target-features"="+ptx70" }
