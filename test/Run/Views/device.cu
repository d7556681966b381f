// A kernel's bad subscript is reported although its address is in bounds.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t row 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: %run --exit=1 %t last 2>&1 | FileCheck %s --check-prefix=LAST
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t oversized 2>&1 | FileCheck %s --check-prefix=OVERSIZED
// RUN: %run --exit=1 %t host 2>&1 | FileCheck %s --check-prefix=HOST

#include "../Inputs/Cases.h"

#include <cudasan/cudasan.h>

using cudasan::view;

__global__ void sumColumn(view<const int, 2, cudasan::column_major> A, int Last,
                          int *Sum) {
  // ROW: out-of-bounds READ of size 4 in global memory
  // ROW: #0 sumColumn({{.*}}device.cu:[[@LINE+3]]:
  // ROW: subscript 1 of 'a' is 5001, outside 1:5000
  for (int I = Last - 9; I <= Last; ++I)
    *Sum += A(I, 1);
}

static void rowCase(bool Bug) {
  int *Sum = sequence(1);
  const view<int, 2, cudasan::column_major> A(sequence(10000),
                                              {{1, 5000}, {1, 2}}, "a");
  sumColumn<<<1, 1>>>(A, Bug ? 5001 : 5000, Sum);
  EXPECT(result(Sum) == 49945);
}

// LAST: out-of-bounds WRITE of size 2 in global memory
// LAST: #0 mark({{.*}}device.cu:[[@LINE+4]]:
// LAST-NEXT: #1 markCube({{.*}}device.cu:
// LAST: subscript 3 of an array is -3, outside -2:2
__device__ __noinline__ void mark(view<short, 3> Cube, int K) {
  Cube(1, 0, K) = -1;
}

__global__ void markCube(view<short, 3> Cube, int K) { mark(Cube, K); }

static void lastCase(bool Bug) {
  short *Elements = sequence<short>(30);
  markCube<<<1, 1>>>({Elements, {2, 3, {-2, 2}}}, Bug ? -3 : -2);
  EXPECT(result(Elements + 15) == -1);
}

__global__ void transpose(int Columns, int *Out) {
  extern __shared__ int Memory[];
  const view<int, 2> Tile(Memory, {4, Columns}, "tile");
  // SHARED: out-of-bounds WRITE of size 4 in shared memory
  // SHARED: #0 transpose({{.*}}device.cu:[[@LINE+2]]:
  // SHARED: subscript 2 of 'tile' is 3, outside 0:2
  Tile(threadIdx.y, threadIdx.x) = threadIdx.x;
  __syncthreads();
  Out[4 * threadIdx.y + threadIdx.x] = Tile(threadIdx.x, threadIdx.y);
}

static void sharedCase(bool Bug) {
  int *Out = sequence(16);
  transpose<<<1, dim3(4, 4), 16 * sizeof(int)>>>(Bug ? 3 : 4, Out);
  EXPECT(result(Out + 9) == 2);
}

// OVERSIZED: out-of-bounds WRITE of size 4 in global memory
// OVERSIZED: #0 markEnd({{.*}}device.cu:[[@LINE+2]]:
// OVERSIZED: is 3968 bytes after the 32-byte allocation
__global__ void markEnd(view<int, 1> A) { A(A.upper(0)) = -1; }

static void oversizedCase(bool Bug) {
  int *Elements = sequence(8);
  markEnd<<<1, 1>>>({Elements, {{100, Bug ? 1100 : 107}}, "a"});
  EXPECT(result(Elements + 7) == -1);
}

__global__ void nameOnDevice(view<int, 1> *Out, int *Elements) {
  *Out = {Elements, {2}, "pair"};
}

static void hostCase(bool Bug) {
  int Pair[] = {5, 6};
  const view<int, 1> None = {};
  view<int, 1> *Made = upload(&None, 1);
  nameOnDevice<<<1, 1>>>(Made, Pair);
  // The host cannot read that name.
  // HOST: #0 {{.*}}hostCase{{.*}}device.cu:[[@LINE+2]]
  // HOST: subscript 1 of an array is 2, outside 0:1
  EXPECT(result(Made)(Bug ? 2 : 1) == 6);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"row", rowCase},
                   {"last", lastCase},
                   {"shared", sharedCase},
                   {"oversized", oversizedCase},
                   {"host", hostCase}});
}
