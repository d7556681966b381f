// A loop with asynchronous operations skips the checks that it can bound.
//
// RUN: %device_sanitized --no-offload-arch=%arch --offload-arch=sm_90a -O2 -emit-llvm \
// RUN:   %s -o - | FileCheck %s

#define KERNEL extern "C" __global__ void
#define LOOP _Pragma("unroll 1") for

extern __shared__ __attribute__((aligned(1024))) char Shared[];

static __device__ unsigned sharedAddress(int Offset) {
  return static_cast<unsigned>(reinterpret_cast<unsigned long>(
      (__attribute__((address_space(3))) char *)(Shared + Offset)));
}

static __device__ void copy(int To, const int *From) {
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(sharedAddress(To)),
      "l"(From)
      : "memory");
  __syncthreads();
}

// A pointer that advances gets a count of its iterations that are in bounds.
// CHECK-LABEL: @advances(
// CHECK: udiv i32
// CHECK: %cudasan.safe = phi i32
// CHECK: {{^}}cudasan.check:
// CHECK: cp.async
KERNEL advances(const int *From, long Pitch, int Count) {
  LOOP(int I = 0; I < Count; ++I) copy(0, From + I * Pitch);
}

// So does an index that would wrap round.
// CHECK-LABEL: @narrow(
// CHECK: {{^}}cudasan.check:
// CHECK: cp.async
KERNEL narrow(const int *From, unsigned At, unsigned Pitch, int Count) {
  LOOP(int I = 0; I < Count; ++I, At += Pitch) copy(0, From + At);
}

// A pitch in bytes is tested once for its alignment.
// CHECK-LABEL: @bytes(
// CHECK: and i64 {{.*}}, 3
// CHECK: %cudasan.safe = phi i32
KERNEL bytes(const char *From, long Pitch, int Count) {
  LOOP(int I = 0; I < Count; ++I)
  copy(0, reinterpret_cast<const int *>(From + I * Pitch));
}

// One whose step changes is checked in every iteration.
// CHECK-LABEL: @accelerates(
// CHECK-NOT: {{^}}cudasan.check
// CHECK: cp.async
KERNEL accelerates(const int *From, int Count) {
  LOOP(int I = 0; I < Count; ++I) copy(0, From += I);
}

// A ring needs no count. Its last stage starts 2,048 bytes after its first.
// CHECK-LABEL: @ring(
// CHECK: sub i64 {{.*}}, 2048
// CHECK-NOT: %cudasan.safe
// CHECK: {{^}}cudasan.check:
// CHECK: cp.async
KERNEL ring(const int *From, int Count) {
  int Stage = 0;
  LOOP(int I = 0; I < Count; ++I) {
    copy(Stage * 1024, From);
    Stage = Stage + 1 == 3 ? 0 : Stage + 1;
  }
}

// This one steps over the value at which it would start again.
// CHECK-LABEL: @brokenRing(
// CHECK-NOT: {{^}}cudasan.check
// CHECK: cp.async
KERNEL brokenRing(const int *From, int Count) {
  int Stage = 0;
  LOOP(int I = 0; I < Count; ++I) {
    copy(Stage * 1024, From);
    Stage = Stage + 2 == 3 ? 0 : Stage + 2;
  }
}

// Any other loop with a barrier has warps enough to hide its checks.
// CHECK-LABEL: @synchronous(
// CHECK-NOT: {{^}}cudasan.check
// CHECK: store i32 0
KERNEL synchronous(int *To, long Pitch, int Count) {
  LOOP(int I = 0; I < Count; ++I) {
    To[I * Pitch] = 0;
    __syncthreads();
  }
}

static __device__ void multiply(unsigned Address) {
  float Sums[4] = {};
  const long Tile = 0x4000004000000000 | (Address >> 4 & 0x3FFF);
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
               "{%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(Sums[0]), "+f"(Sums[1]), "+f"(Sums[2]), "+f"(Sums[3])
               : "l"(Tile));
}

// A ring is followed through a descriptor. The warp skips the check as one, and
// waits for its products only if the check fails.
// CHECK-LABEL: @products(
// CHECK: [[SKIPS:%[0-9]+]] = call i1 @llvm.nvvm.vote.all.sync
// CHECK-NEXT: br i1 [[SKIPS]], label %cudasan.ok, label %cudasan.check
// CHECK: {{^}}cudasan.check:
// CHECK-NOT: wgmma.wait_group
// CHECK: [[PASSES:%[0-9]+]] = call i1 @llvm.nvvm.vote.all.sync
// CHECK-NEXT: br i1 [[PASSES]], label %cudasan.ok, label %cudasan.wait
// CHECK: {{^}}cudasan.wait:
// CHECK-NEXT: wgmma.wait_group
// CHECK-NEXT: "@$0 exit;"
KERNEL products(int Count) {
  int Stage = 0;
  LOOP(int I = 0; I < Count; ++I) {
    multiply(sharedAddress(Stage * 8192));
    Stage = Stage > 1 ? 0 : Stage + 1;
  }
}

// A descriptor from memory may be anything.
// CHECK-LABEL: @loaded(
// CHECK: load volatile
// CHECK-NOT: {{^}}cudasan.check
// CHECK: wgmma.mma_async
KERNEL loaded(int Count) {
  auto *Addresses = reinterpret_cast<volatile unsigned *>(Shared);
  LOOP(int I = 0; I < Count; ++I)
  multiply(Addresses[Addresses[0]]);
}

// All lanes start the kernel together, so they can vote there too. Under a
// condition, a vote might wait for ever.
// CHECK-LABEL: @prologue(
// CHECK: @llvm.nvvm.vote.all.sync
// CHECK: store volatile i8 1
// CHECK-NOT: @llvm.nvvm.vote
// CHECK: store volatile i8 2
KERNEL prologue(int First, int Second, int Count) {
  volatile char *Bytes = Shared;
  Bytes[First] = 1;
  if (__builtin_expect(threadIdx.x < 5, 1))
    Bytes[Second] = 2;
  LOOP(int I = 0; I < Count; ++I) multiply(sharedAddress(0));
}
