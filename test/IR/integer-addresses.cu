// A shared address keeps its variable's bounds while it is an integer.
//
// RUN: %device_sanitized -O0 -Rpass-missed=cudasan -Xclang -verify %s -o /dev/null
// RUN: %device_sanitized -O2 -Rpass-missed=cudasan -Xclang -verify %s -emit-llvm -o - | FileCheck %s

using SharedVoid = __attribute__((address_space(3))) const void;

static __device__ unsigned address(const void *Pointer) {
  return (unsigned long)(SharedVoid *)Pointer;
}

static __device__ unsigned addressByPTX(const void *Pointer) {
  unsigned Address;
  asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }"
      : "=r"(Address)
      : "l"(Pointer));
  return Address;
}

#define CLEAR(Address) asm volatile("st.shared.u32 [%0], 0;" ::"r"(Address))

extern "C" {

// CHECK-LABEL: @proven(
// CHECK-NOT: cudasan.failed
__global__ void proven() {
  __shared__ int Tile[8];
  CLEAR(address(Tile + threadIdx.x % 4) + 16);
}

// CHECK-LABEL: @sum(
// CHECK: icmp ult i32 {{.*}}, 33
__global__ void sum(unsigned Offset) {
  __shared__ int Tile[9];
  CLEAR(addressByPTX(Tile) + Offset);
}

// CHECK-LABEL: @swizzled(
// CHECK: icmp ult i32 {{.*}}, 1021
__global__ void swizzled(unsigned Offset) {
  __shared__ int Tile[256];
  unsigned At = address(Tile) + Offset;
  CLEAR(At ^ (At >> 3 & 0x70));
}

// Both stores share one check.
// CHECK-LABEL: @neighbours(
// CHECK: icmp ult i32 {{.*}}, 81
__global__ void neighbours(unsigned Offset) {
  __shared__ int Tile[25];
  unsigned At = address(Tile) + Offset;
  CLEAR(At);
  CLEAR(At + 16);
}

// CHECK-LABEL: @alternating(
// CHECK: cudasan.failed
__global__ void alternating(int Steps) {
  __shared__ int Left[8], Right[16];
  unsigned Now = address(Left), Next = address(Right);
  for (int I = 0; I < Steps; ++I) {
    CLEAR(Now);
    unsigned Moved = Now + 4;
    Now = Next;
    Next = Moved;
  }
}

// CHECK-LABEL: @unknown(
// CHECK-NOT: cudasan.failed
// CHECK: ret void
__global__ void unknown(unsigned Given, unsigned Which) {
  __shared__ int Left[8], Right[8];
  CLEAR(Given); // expected-remark {{its object is unknown}}
  unsigned Distance = address(Right) - address(Left);
  // expected-remark@+2 0-1 {{bounds do not follow}}
  // expected-remark@+1 {{its object is unknown}}
  CLEAR(address(Left) + Which * Distance);
}
}
