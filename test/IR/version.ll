; A device module with checks names its version, even if every access is proven
; safe. One with no checked function has no version to disagree about.
; RUN: %opt_cudasan -passes=cudasan -S %s | FileCheck %s
; RUN: %opt_cudasan -passes=cudasan '-cudasan-kernel-exclude=*' -S %s | not grep __cudasan_version_

target triple = "nvptx64-nvidia-cuda"

; CHECK: @__cudasan_version_{{[0-9a-f]+}} = weak addrspace(1) global
define ptx_kernel void @empty() {
  ret void
}
