; The intrinsics for copies, barriers and matrices get markers as inline PTX does.
;
; RUN: %opt_device -passes=cudasan-mark %s | FileCheck %s --implicit-check-not=//cudasan

; CHECK-LABEL: @copies(
; CHECK: "//cudasan"{{.*}} %global, i64 8,
; CHECK: "//cudasan"{{.*}} %tile, i64 8,
; CHECK: "//cudasan"{{.*}} %global, i64 3,
; CHECK: "//cudasan"{{.*}} %tile, i64 16,
; CHECK: "//cudasan"{{.*}} %global, i64 48,
; CHECK: "//cudasan"{{.*}} %tile, i64 48,
; CHECK: "//cudasan"{{.*}} %barrier, i64 8,
; CHECK: "//cudasan"{{.*}} %tile, i64 32,
; CHECK: "//cudasan"{{.*}} %global, i64 32,
; CHECK: "//cudasan"{{.*}} %tile, i64 64,
; CHECK: "//cudasan"{{.*}} %barrier, i64 8,
define void @copies(ptr addrspace(3) %tile, ptr addrspace(1) %global, ptr addrspace(3) %barrier) {
  call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) %tile, ptr addrspace(1) %global)
  call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) %tile, ptr addrspace(1) %global, i32 3)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) %tile, ptr addrspace(3) %barrier, ptr addrspace(1) %global, i32 48, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) %global, ptr addrspace(3) %tile, i32 32, i64 0, i1 false)
  call void @llvm.nvvm.st.bulk.shared.cta(ptr addrspace(3) %tile, i64 64, i64 0)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) %barrier, i32 1)
  call void @llvm.nvvm.cp.async.bulk.prefetch.L2(ptr addrspace(1) %global, i32 64, i64 0, i1 false)
  ret void
}

; CHECK-LABEL: @rows(
; CHECK: [[USED:%.+]] = icmp ult i32 {{.*}}, 8
; CHECK: [[SIZE:%.+]] = select i1 [[USED]], i64 16, i64 0
; CHECK: "//cudasan"{{.*}} %p, i64 [[SIZE]],
define void @rows(ptr %p) {
  call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p0(ptr %p)
  ret void
}

; The last line of a tile ends with its elements, not with its stride.
; CHECK-LABEL: @tiles(
; 32 rows of 16 bytes, 48 apart
; CHECK: "//cudasan"{{.*}} %p, i64 1504,
; 8 columns of 16 bytes, 48 apart
; CHECK: "//cudasan"{{.*}} %p, i64 352,
; 8 rows of 32 four-bit elements, with no stride
; CHECK: "//cudasan"{{.*}} %p, i64 128,
; 8 rows of 8 doubles, 10 apart
; CHECK: "//cudasan"{{.*}} %p, i64 624,
define void @tiles(ptr %p) {
  call {i32, i32, i32, i32} @llvm.nvvm.wmma.m32n8k16.load.a.row.stride.s8.p0(ptr %p, i32 48)
  call i32 @llvm.nvvm.wmma.m32n8k16.load.b.col.stride.s8.p0(ptr %p, i32 48)
  call i32 @llvm.nvvm.wmma.m8n8k32.load.a.row.s4.p0(ptr %p)
  call void @llvm.nvvm.wmma.m8n8k4.store.d.row.stride.f64.p0(ptr %p, double 0.0, double 0.0, i32 10)
  ret void
}
