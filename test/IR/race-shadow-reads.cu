// The host may replace the race shadow while a kernel runs. So a thread reads the
// word with its address and size once, and only if a proof of ownership fails.
//
// RUN: %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-race -O2 -emit-llvm %s -o - | FileCheck %s

__device__ int Words[64];

// CHECK-LABEL: @writes(
// CHECK-NOT: load
// CHECK: @llvm.nvvm.read.ptx.sreg.ntid.y()
// CHECK-NOT: load
// CHECK: br i1
// CHECK: [[AT:%.*]] = getelementptr {{.*}}addrspace(1) {{.*}}, i64 16,
// CHECK-NEXT: load i64, ptr addrspace(1) [[AT]],
// CHECK-NOT: getelementptr {{.*}}addrspace(1) {{.*}}, i64 16,
// CHECK: ret void
extern "C" __global__ void writes() {
  Words[threadIdx.x] = 1;
  __syncthreads();
  Words[threadIdx.x] += 2;
}
