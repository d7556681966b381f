// nvcc's attributes reach the PTX, or are refused with the reason.
//
// DEFINE: %{compile} = %prefix/bin/cudasan-nvcc --cuda-device-only -S %s -o -
// RUN: %{compile} -arch=sm_90 | FileCheck %s
// RUN: not %{compile} -arch=sm_80 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not %{compile} -arch=sm_90 -DBLOCK 2>&1 | FileCheck %s --check-prefix=BLOCK

// OLD: error: __cluster_dims__ on 'fixed(int*)' needs sm_90 or newer
// CHECK-LABEL: .entry _Z5fixedPi(
// CHECK: .reqnctapercluster 2, 1, 1
__global__ void __cluster_dims__(2) fixed(int *Out) { *Out = 1; }

// CHECK-LABEL: .entry _Z7anySizePi(
// CHECK: .explicitcluster
// CHECK-NOT: .reqnctapercluster
// CHECK: ret;
__global__ void __cluster_dims__() anySize(int *Out) { *Out = 1; }

// CHECK-LABEL: .entry _Z6cappedPi(
// CHECK: .maxnreg 24
__global__ void __maxnreg__(24) capped(int *Out) { *Out = 1; }

// CUTLASS asks for this macro. A tensor map must stay among the parameters.
#ifdef CUTLASS_GRID_CONSTANT_SUPPORTED
struct Map {
  char Bytes[128];
};
// CHECK-LABEL: .entry _Z8prefetch3Map(
// CHECK: cvta.param
// CHECK: prefetch.tensormap
__global__ void prefetch(__grid_constant__ const Map Tiles) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&Tiles));
}
#endif

// The copy that takes its bounds from the host has them too.
// CHECK-LABEL: .entry _Z5sizedILi4EEvPi(
// CHECK: .reqnctapercluster 4, 2, 1
// CHECK-LABEL: .entry _Z5sizedILi4EEvPi$bounded
// CHECK: .reqnctapercluster 4, 2, 1
template <int N> __global__ void __cluster_dims__(N, 2) sized(int *Out) {
  *Out = 1;
}
template __global__ void sized<4>(int *);

#ifdef BLOCK
// BLOCK: error: cudasan-nvcc does not support __block_size__
__global__ void __block_size__((32, 1, 1)) block() {}
#endif
