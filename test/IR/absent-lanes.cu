// Lanes' arrival is checked only where they could wait at different places.
//
// RUN: %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-sync -O2 %s -o - | FileCheck %s

// CHECK-LABEL: .entry together(
// CHECK-NOT: activemask
extern "C" __global__ void together(int *Out, unsigned Count) {
  if (blockIdx.x < Count)
    *Out = __nvvm_vote_all_sync(~0U, threadIdx.y);
  __syncthreads();
}

// CHECK-LABEL: .entry apart(
// CHECK: activemask
// CHECK: __cudasan_begin_wait
extern "C" __global__ void apart(int *Out, unsigned Count) {
  if (threadIdx.x < Count)
    *Out = __nvvm_vote_all_sync(~0U, threadIdx.y);
  __syncthreads();
}

// The other lanes exit.
// CHECK-LABEL: .entry last(
// CHECK-NOT: activemask
extern "C" __global__ void last(int *Out, unsigned Count) {
  __syncthreads();
  if (threadIdx.x < Count)
    *Out = __nvvm_vote_all_sync(~0U, threadIdx.y);
}
