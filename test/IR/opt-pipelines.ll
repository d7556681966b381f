; The pass runs in opt's default pipelines, and only once on a module.
;
; RUN: %opt_device -passes='default<O0>' %s | FileCheck %s --implicit-check-not=//cudasan
; RUN: %opt_device -passes='default<O2>' %s | FileCheck %s --implicit-check-not=//cudasan
; RUN: %opt_device -passes=cudasan < %s > %t.once
; RUN: FileCheck %s --input-file=%t.once --implicit-check-not=//cudasan
; RUN: %opt_device -passes=cudasan,cudasan < %s | diff %t.once -
; RUN: %opt_device -passes=verify < %t.once > %t.reread
; RUN: %opt_device -passes=cudasan < %t.once | diff %t.reread -

; CHECK: @__cudasan_kernels =
; CHECK-LABEL: void @fill(
; CHECK-DAG: store i32 7, ptr %p
; CHECK-DAG: __cudasan_{{report|judge}}_group
define ptx_kernel void @fill(ptr %p) {
  store i32 7, ptr %p
  ret void
}
