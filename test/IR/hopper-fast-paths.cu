// A loop of tensor copies and products keeps its checks short.
//
// RUN: %device_sanitized --no-offload-arch=%arch --offload-arch=sm_90a -O2 -emit-llvm \
// RUN:   %s -o - | FileCheck %s

extern __shared__ __attribute__((aligned(1024))) char Shared[];

static __device__ unsigned sharedAddress(int Offset) {
  return static_cast<unsigned>(reinterpret_cast<unsigned long>(
      (__attribute__((address_space(3))) char *)(Shared + Offset)));
}

static __device__ void multiply(float (&Sums)[4], long Left, long Right) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
               "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
               : "+f"(Sums[0]), "+f"(Sums[1]), "+f"(Sums[2]), "+f"(Sums[3])
               : "l"(Left), "l"(Right));
}

template <int Step> static __device__ void multiplyTwice(unsigned Stage) {
  constexpr long Layout = 0x4000004000000000;
  const long Tile = sharedAddress(Stage) >> 4 & 0x3FFF;
  float Sums[4] = {};
  multiply(Sums, Layout + Tile, Layout + Tile);
  multiply(Sums, Layout + Tile + Step, Layout + Tile + Step);
}

// Four operands that lie near each other take one comparison.
// CHECK-LABEL: @near(
// CHECK: icmp ult
// CHECK-NOT: icmp ult
// CHECK: wgmma.mma_async
extern "C" __global__ void near(unsigned Stage) { multiplyTwice<2>(Stage); }

// So do those that are stepped in 32 bits.
// CHECK-LABEL: @halves(
// CHECK: shl i32
// CHECK-NOT: shl i32
// CHECK: wgmma.mma_async
extern "C" __global__ void halves(unsigned Tile) {
  constexpr long Layout = 0x4000004000000000;
  float Sums[4] = {};
  Shared[0] = 0;
  multiply(Sums, Layout | Tile, Layout | (Tile + 2));
}

// A longer step could wrap round from one valid address to another.
// CHECK-LABEL: @far(
// CHECK-COUNT-2: icmp ult
// CHECK: wgmma.mma_async
extern "C" __global__ void far(unsigned Stage) { multiplyTwice<0x1000>(Stage); }

struct alignas(64) TensorMap {
  char Bytes[128];
};

// The map is looked up ahead of the loop, and only a failed check measures the
// copy's global side.
// CHECK-LABEL: @copies(
// CHECK-NOT: @__cudasan_measure_tensor_copy
// CHECK: cp.async.bulk.tensor
// CHECK: cudasan.failed{{[0-9]*}}:
// CHECK: call {{.*}} @__cudasan_measure_tensor_copy
extern "C" __global__ void
copies(const __attribute__((grid_constant)) TensorMap Map, int Count) {
#pragma unroll 1
  for (int Row = 0; Row < Count; ++Row)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group "
                 "[%0, {0, %1}], [%2];" ::"l"(&Map),
                 "r"(Row), "r"(sharedAddress(0))
                 : "memory");
}

// One block fills a multiprocessor's shared memory, so it may have all the
// registers. That is not known if the access is optional, or the offset small.
// CHECK: define {{.*}} @alone({{.*}}) {{.*}}#[[ALONE:[0-9]+]]
// CHECK: define {{.*}} @optional({{.*}}) {{.*}}#[[OPTIONAL:[0-9]+]]
// CHECK: define {{.*}} @small({{.*}}) {{.*}}#[[SMALL:[0-9]+]]
// CHECK-DAG: attributes #[[ALONE]] = {{.*}}"nvvm.maxnreg"="255"
// CHECK-DAG: attributes #[[OPTIONAL]] = {{.*}}"nvvm.maxnreg"="32"
// CHECK-DAG: attributes #[[SMALL]] = {{.*}}"nvvm.maxnreg"="32"
#define KERNEL extern "C" __global__ __attribute__((launch_bounds(128))) void

KERNEL alone(unsigned Stage) {
  Shared[160 << 10] = 1;
  multiplyTwice<2>(Stage);
}

KERNEL optional(unsigned Stage) {
  if (Stage)
    Shared[160 << 10] = 1;
  multiplyTwice<2>(Stage);
}

KERNEL small(unsigned Stage) {
  Shared[8 << 10] = 1;
  multiplyTwice<2>(Stage);
}
