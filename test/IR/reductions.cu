// An atomic on an argument's memory whose result is unused stays a reduction.
//
// RUN: %clangxx_gpu --cuda-device-only -S -O2 %s -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx
// RUN: %ptxas --gpu-name %arch %t.ptx -o /dev/null

extern "C" {

// CHECK-LABEL: .entry unused(
// CHECK: red.global.add.u32
// CHECK: red.global.min.s32
// CHECK: red.global.max.u64
// CHECK: red.global.add.f32
// CHECK: red.global.add.f64
// CHECK: red.global.xor.b32
__global__ void unused(int *Ints, unsigned long long *Longs, float *Floats,
                       double *Doubles) {
  atomicAdd(Ints, 1);
  atomicMin(Ints + 1, -1);
  atomicMax(Longs, 1);
  atomicAdd(Floats, 1);
  atomicAdd(Doubles, 1);
  atomicXor(Ints + 2, 1);
}

// CHECK-LABEL: .entry used(
// CHECK-NOT: red.global
__global__ void used(int *Ints) { Ints[1] = atomicAdd(Ints, 1); }

// CHECK-LABEL: .entry beforeFence(
// CHECK-NOT: red.global
__global__ void beforeFence(int *Ints) {
  atomicAdd(Ints, 1);
  __threadfence();
}

// CHECK-LABEL: .entry inShared(
// CHECK-NOT: red.global
// CHECK: ret;
__global__ void inShared(int Bin) {
  __shared__ int Bins[32];
  atomicAdd(&Bins[Bin], 1);
}
}
