// After a report, a kernel goes on as a plain build would. That takes lanes that
// still run in step, and a mask that a GPU accepts from lanes that may not.
//
// RUN: %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-race,cuda-sync -O2 -emit-llvm %s -o - | FileCheck %s

extern "C" {

// The lane's own bit keeps the mask out of a uniform register, where it can hang.
// CHECK-LABEL: @inStep(
// CHECK-DAG: [[ACTIVE:%.*]] = call i32 @llvm.nvvm.activemask()
// CHECK-DAG: [[OWN:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.eq()
// CHECK: [[LANES:%.*]] = or i32 [[ACTIVE]], [[OWN]]
// CHECK: call void @llvm.nvvm.bar.warp.sync(i32 [[LANES]])
// CHECK-NOT: call
// CHECK: load volatile i32
__global__ void inStep() {
  __shared__ volatile int Sums[64];
  Sums[threadIdx.x] = Sums[threadIdx.x + 1];
}

// CHECK-LABEL: @shortMask(
// CHECK: [[PRESENT:%.*]] = call i32 @llvm.nvvm.activemask()
// CHECK: [[MASK:%.*]] = select i1 {{.*}}, i32 [[PRESENT]], i32 255
// CHECK: @llvm.nvvm.shfl.sync.idx.i32(i32 [[MASK]], i32 {{.*}}, i32 255, i32 31)
__global__ void shortMask(int Value) {
  asm volatile("" ::"r"(__nvvm_shfl_sync_idx_i32(255, Value, 255, 31)));
}
}
