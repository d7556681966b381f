// Subscripts, alignment and scopes get no check where they cannot be wrong.
//
// RUN: %device_sanitized -O2 -emit-llvm %s -o - | FileCheck %s

extern "C" {

// CHECK-LABEL: void @rowFits(
// CHECK-NOT: cudasan.failed
__global__ void rowFits(unsigned Row, unsigned Column) {
  __shared__ int Tile[4][8];
  Tile[Row % 3][Column % 8] = 1;
}

// The address is inside the variable.
// CHECK-LABEL: void @rowOverflows(
// CHECK: cudasan.failed
__global__ void rowOverflows(unsigned Row, unsigned Column) {
  __shared__ int Tile[4][8];
  Tile[Row % 3][Column % 9] = 1;
}

// CHECK-LABEL: void @aligned(
// CHECK-NOT: cudasan.failed
__global__ void aligned(unsigned I) {
  __shared__ char Bytes[64];
  auto *Word = reinterpret_cast<int *>(Bytes + I % 8 * 4);
  *Word = 1;
}

// CHECK-LABEL: void @halfAligned(
// CHECK: cudasan.failed
__global__ void halfAligned(unsigned I) {
  __shared__ char Bytes[64];
  auto *Word = reinterpret_cast<int *>(Bytes + I % 8 * 2);
  *Word = 1;
}

// CHECK-LABEL: void @inScope(
// CHECK-NOT: cudasan.failed
__global__ void inScope(int Value) {
  int Local = Value, *Pointer = &Local;
  *Pointer = 1;
}

// CHECK-LABEL: void @outOfScope(
// CHECK: __cudasan_{{report|judge}}_group
__global__ void outOfScope(int Value) {
  int *Pointer;
  {
    int Local = Value;
    Pointer = &Local;
  }
  *Pointer = 1;
}
}
