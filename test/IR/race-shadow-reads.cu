// The host may take the race shadow away while a kernel runs. So a thread reads
// its address once, and then its size, by a load that depends on the first.
//
// RUN: %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-race -O2 -emit-llvm %s -o - | FileCheck %s

__device__ int Words[64];

// CHECK-LABEL: @writes(
// CHECK: [[AT:%.*]] = getelementptr {{.*}}, i64 16,
// CHECK-NEXT: [[READ:%.*]] = load i64, ptr addrspace(1) [[AT]],
// CHECK: [[SHADOW:%.*]] = phi i64 [ [[READ]], {{.*}} ], [ 0, {{.*}} ]
// CHECK: icmp eq i64 [[SHADOW]], 0
// CHECK: and i64 [[SHADOW]], 15
// CHECK: load i32, ptr addrspace(1)
// CHECK-NOT: getelementptr {{.*}}addrspace(1) {{.*}}, i64 {{16|24}},
// CHECK: inttoptr i64 [[SHADOW]] to ptr addrspace(1)
// CHECK-NOT: getelementptr {{.*}}addrspace(1) {{.*}}, i64 {{16|24}},
// CHECK: ret void
extern "C" __global__ void writes() {
  Words[threadIdx.x] = 1;
  __syncthreads();
  Words[blockIdx.x] = 2;
}
