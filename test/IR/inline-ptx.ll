; Each memory operand of inline PTX gets a marker with its pointer and its size.
;
; RUN: %opt_device -passes=cudasan-mark,instcombine,dce -pass-remarks-missed=cudasan %s 2>%t | FileCheck %s --implicit-check-not=//cudasan
; RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=remark < %t
; RUN: %opt_device -passes=cudasan %s -o /dev/null

; CHECK-LABEL: @sizes(
; CHECK: "//cudasan"{{.*}} %p, i64 1,
; CHECK: "//cudasan"{{.*}} %p, i64 16,
; CHECK: "//cudasan"{{.*}} %p, i64 8,
; CHECK: "//cudasan"{{.*}} %p, i64 4,
; CHECK: "//cudasan"{{.*}} %p, i64 16,
; CHECK: "//cudasan"{{.*}} %p, i64 8,
; CHECK: "//cudasan"{{.*}} %p, i64 2,
define void @sizes(ptr %p) {
  call i32 asm sideeffect "ld.global.nc.L2::128B.s8 $0, [$1];", "=r,l"(ptr %p)
  call void asm sideeffect "st.v4.f32 [$0], {a, b, c, d};", "l"(ptr %p)
  call i64 asm sideeffect "ldu.global.u64 $0, [$1];", "=l,l"(ptr %p)
  call i32 asm sideeffect "atom.add.noftz.f16x2 $0, [$1], $0;", "=r,l,0"(ptr %p, i32 1)
  call void asm sideeffect "atom.cas.b128 a, [$0], b, c;", "l"(ptr %p)
  call void asm sideeffect "red.global.v2.f32.add [$0], {a, b};", "l"(ptr %p)
  call void asm sideeffect "st.u16 $0, 1;", "=*m"(ptr elementtype(i16) %p)
  ret void
}

; CHECK-LABEL: @offsets(
; CHECK: [[A:%.+]] = getelementptr i8, ptr %p, i64 -4
; CHECK: "//cudasan"{{.*}} [[A]], i64 4,
; CHECK: [[B:%.+]] = getelementptr i8, ptr %p, i64 24
; CHECK: "//cudasan"{{.*}} [[B]], i64 4,
; CHECK: "//cudasan"{{.*}} %tied, i64 8,
define void @offsets(ptr %p, ptr %tied) {
  call void asm sideeffect "st.u32 [$0+-4], 0;", "l"(ptr %p)
  call void asm sideeffect "st.u32 [$0+$1*4], 0;", "l,n"(ptr %p, i32 6)
  call ptr asm sideeffect "ld.u64 $0, [$0];", "=l,0"(ptr %tied)
  ret void
}

; CHECK-LABEL: @computed_address(
; CHECK: [[STEP:%.+]] = shl nsw i64 {{.*}}, 3
; CHECK: [[SUM:%.+]] = add i64 {{.*}}[[STEP]]
; CHECK: [[AT:%.+]] = inttoptr i64 [[SUM]] to ptr
; CHECK: "//cudasan"{{.*}} [[AT]], i64 4,
; CHECK: "//cudasan"{{.*}} %p, i64 2,
define void @computed_address(ptr %p, i32 %i) {
  call void asm sideeffect "{ .reg .u64 g, t; cvta.to.global.u64 g, $0; mad.wide.s32 t, $1, 8, g; st.global.u32 [t], 0; st.global.u16 [g], 0; }", "l,r"(ptr %p, i32 %i)
  ret void
}

; CHECK-LABEL: @guards(
; CHECK: [[LESS:%.+]] = icmp slt i32 %i, %n
; CHECK: [[THEN:%.+]] = select i1 [[LESS]], i64 4, i64 0
; CHECK: [[ELSE:%.+]] = select i1 [[LESS]], i64 0, i64 8
; CHECK: "//cudasan"{{.*}} %p, i64 [[THEN]],
; CHECK: "//cudasan"{{.*}} %p, i64 [[ELSE]],
define void @guards(ptr %p, i32 %i, i32 %n) {
  call void asm sideeffect "{ .reg .pred q; setp.lt.s32 q, $1, $2; @q st.u32 [$0], 0; @!q st.u64 [$0], 0; }", "l,r,r"(ptr %p, i32 %i, i32 %n)
  ret void
}

; CHECK-LABEL: @branches(
; CHECK: [[SIZE:%.+]] = select i1 %skip, i64 0, i64 4
; CHECK: "//cudasan"{{.*}} %p, i64 [[SIZE]],
; CHECK: "//cudasan"{{.*}} %p, i64 8,
define void @branches(ptr %p, i1 %skip) {
  call void asm sideeffect "{ @$1 bra DONE; st.u32 [$0], 0; DONE: }", "l,b"(ptr %p, i1 %skip)
  call void asm sideeffect "{ .reg .pred q; WAIT: mbarrier.try_wait.parity.b64 q, [$0], 0; @!q bra WAIT; }", "l"(ptr %p)
  ret void
}

; CHECK-LABEL: @copies(
; CHECK: "//cudasan"{{.*}} %from, i64 8,
; CHECK: "//cudasan"{{.*}} %to, i64 8,
; CHECK: "//cudasan"{{.*}} %from, i64 3,
; CHECK: "//cudasan"{{.*}} %to, i64 16,
; CHECK: [[SIZE:%.+]] = select i1 %ignore, i64 0, i64 4
; CHECK: "//cudasan"{{.*}} %from, i64 [[SIZE]],
; CHECK: "//cudasan"{{.*}} %to, i64 4,
define void @copies(ptr addrspace(3) %to, ptr %from, i1 %ignore, i64 %policy) {
  call void asm sideeffect "cp.async.ca.shared.global.L2::cache_hint [$0], [$1], 8, $2;", "l,l,l"(ptr addrspace(3) %to, ptr %from, i64 %policy)
  call void asm sideeffect "cp.async.cg.shared.global [$0], [$1], 16, $2;", "l,l,r"(ptr addrspace(3) %to, ptr %from, i32 3)
  call void asm sideeffect "cp.async.ca.shared.global [$0], [$1], 4, $2;", "l,l,b"(ptr addrspace(3) %to, ptr %from, i1 %ignore)
  ret void
}

; CHECK-LABEL: @bulk(
; CHECK: "//cudasan"{{.*}} %global, i64 48,
; CHECK: "//cudasan"{{.*}} %tile, i64 48,
; CHECK: "//cudasan"{{.*}} %barrier, i64 8,
; CHECK: "//cudasan"{{.*}} %tile, i64 32,
; CHECK: "//cudasan"{{.*}} %global, i64 32,
; CHECK: "//cudasan"{{.*}} %tile, i64 64,
; CHECK: "//cudasan"{{.*}} %barrier, i64 8,
define void @bulk(ptr addrspace(3) %tile, ptr %global, ptr addrspace(3) %barrier) {
  call void asm sideeffect "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [$0], [$1], $2, [$3];", "l,l,r,l"(ptr addrspace(3) %tile, ptr %global, i32 48, ptr addrspace(3) %barrier)
  call void asm sideeffect "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u64 [$0], [$1], 32;", "l,l"(ptr %global, ptr addrspace(3) %tile)
  call void asm sideeffect "st.bulk.weak.shared::cta [$0], 64, 0;", "l"(ptr addrspace(3) %tile)
  call void asm sideeffect "cp.async.mbarrier.arrive.shared.b64 [$0];", "l"(ptr addrspace(3) %barrier)
  ret void
}

; CHECK-LABEL: @matrices(
; CHECK: [[LANE:%.+]] = call {{.*}}@llvm.nvvm.read.ptx.sreg.laneid
; CHECK: [[USED:%.+]] = icmp {{.*}}ult i32 [[LANE]], 16
; CHECK: [[SIZE:%.+]] = select i1 [[USED]], i64 16, i64 0
; CHECK: "//cudasan"{{.*}} %p, i64 [[SIZE]],
; CHECK: "//cudasan"{{.*}} %p, i64 16,
; CHECK: "//cudasan"{{.*}} %p, i64 1232,
define void @matrices(ptr %p) {
  call void asm sideeffect "ldmatrix.sync.aligned.m8n8.x2.b16 {a, b}, [$0];", "l"(ptr %p)
  call void asm sideeffect "stmatrix.sync.aligned.m8n8.x4.b16 [$0], {a, b, c, d};", "l"(ptr %p)
  call void asm sideeffect "wmma.load.a.sync.aligned.row.m16n16k16.f16 {a, b}, [$0], 40;", "l"(ptr %p)
  ret void
}

; CHECK-LABEL: @hints(
define void @hints(ptr %p) {
  call void asm sideeffect "prefetch.global.L2 [$0]; cp.async.bulk.prefetch.L2.global [$0], 64;", "l"(ptr %p)
  call void asm sideeffect "cp.async.wait_all; // [$0]", "l"(ptr %p)
  ret void
}

; Only the first load of the last statement has an address that is known before.
; REMARK-COUNT-10: remark: {{.*}} inline PTX
; CHECK-LABEL: @not_understood(
; CHECK: "//cudasan"{{.*}} %p, i64 8,
define void @not_understood(ptr %p) {
  call void asm sideeffect "st.u32 [$0, 1;", "l"(ptr %p)
  call void asm sideeffect "@elsewhere st.u32 [$0], 1;", "l"(ptr %p)
  call void asm sideeffect "st.u32 [variable], 1;", ""()
  call void asm sideeffect "{ mov.u64 t, $0; NEXT: st.u32 [t], 1; add.u64 t, t, 4; @q bra NEXT; }", "l"(ptr %p)
  call void asm sideeffect "{ @q bra DONE; st.u32 [$0], 1; DONE: }", "l"(ptr %p)
  call void asm sideeffect "{ { .reg .u64 t; mov.u64 t, $0; } st.u32 [t], 1; }", "l"(ptr %p)
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {x}], [y];", "l"(ptr %p)
  call void asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {a, b}, c, d, 1, 1, 1, 0, 0;", ""()
  call void asm sideeffect "{", ""()
  call void asm sideeffect "st.u32 [$0], 1; }", "l"(ptr %p)
  call ptr asm sideeffect "ld.u64 $0, [$0]; ld.u64 $0, [$0];", "=l,0"(ptr %p)
  ret void
}
