; A checked kernel may use only as many registers as keep the plain build's occupancy.
;
; A stand-in for ptxas gives the plain build's counts.
; DEFINE: %{measured} = %opt_device -passes=cudasan -cudasan-ptxas=%S/Inputs/ptxas
; RUN: %{measured} %s | llc -mcpu=sm_80 | FileCheck %s --implicit-check-not=maxnreg
; RUN: %{measured} -cudasan-rdc %s | llc -mcpu=sm_80 | FileCheck %s --check-prefix=RDC --implicit-check-not=maxnreg
; RUN: %opt_device -passes=cudasan -cudasan-ptxas=%t.missing %s | llc -mcpu=sm_80 | FileCheck %s --check-prefix=MISSING

; The stand-in gives no count for this, and any kernel may call it.
; RDC-LABEL: .func exported(
; RDC: local_maxnreg 32
define void @exported(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: .entry plain_10(
; CHECK: .maxnreg 32
; RDC-LABEL: .entry plain_10(
; RDC: local_maxnreg 32
define ptx_kernel void @plain_10(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: .entry plain_64(
; CHECK: .maxnreg 64
; RDC-LABEL: .entry plain_64(
; RDC: local_maxnreg 64
; MISSING-LABEL: .entry plain_64(
; MISSING: .maxnreg 32
define ptx_kernel void @plain_64(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: .entry plain_65(
; CHECK: .maxnreg 72
; RDC-LABEL: .entry plain_65(
; RDC: local_maxnreg 72
; MISSING-LABEL: .entry plain_65(
define ptx_kernel void @plain_65(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; The program's own lower limit stands.
; CHECK-LABEL: .entry plain_58(
; CHECK: .maxnreg 60
; RDC-LABEL: .entry plain_58(
; RDC: .maxnreg 60
; RDC: local_maxnreg 60
define ptx_kernel void @plain_58(ptr %p) "nvvm.maxnreg"="60" {
  store i32 0, ptr %p
  ret void
}

; A bounded entry has its kernel's cap.
; CHECK-COUNT-2: .maxnreg 32
; CHECK-COUNT-2: .maxnreg 64
; CHECK-COUNT-2: .maxnreg 72
; CHECK-COUNT-2: .maxnreg 60

; This kernel keeps the shared device runtime to few registers.
; CHECK-LABEL: .entry __cudasan_smallest_caller(
; CHECK: .maxnreg 32

; The linker would give a kernel the count of the device runtime's functions.
; Those seven, and the body of `exported`:
; RDC-COUNT-8: local_maxnreg 32
; RDC-LABEL: .entry plain_10$boundedWhole
; RDC-COUNT-2: local_maxnreg 32
; RDC-COUNT-2: local_maxnreg 64
; RDC-COUNT-2: local_maxnreg 72
; RDC-COUNT-4: maxnreg 60

; The form that takes bounds, which other files call.
; RDC-LABEL: .func exported$cudasan(
; RDC: local_maxnreg 32
