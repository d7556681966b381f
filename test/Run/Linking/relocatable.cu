// With -fgpu-rdc, accesses in another file's device functions are checked.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.main.o
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.callee.o -DCALLEE
// RUN: %clangxx_sanitized -fgpu-rdc %t.main.o %t.callee.o -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: %run --exit=1 %t variable 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t returned 2>&1 | FileCheck %s --check-prefix=RETURNED

#include "../Inputs/Cases.h"

extern __device__ int Table[8];
__device__ void put(int *To, int I);
__device__ int *second(int *Of);

#ifdef CALLEE
__device__ int Table[8] = {0, 1, 2, 3, 4, 5, 6, 7};

__device__ void put(int *To, int I) {
  // GLOBAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // GLOBAL: #0 put(int*, int) {{.*}}.cu:[[@LINE+1]]:
  To[I] = I;
}

__device__ int *second(int *Of) { return Of + 1; }
#else
__global__ void useOtherFile(int *Out, int InGlobal, int InTable) {
  __shared__ int Tile[4];
  int Scratch[3];
  put(Tile, 3);
  put(Scratch, 2);
  put(Out, InGlobal);
  // VARIABLE: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // VARIABLE: #0 useOtherFile({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Out[0] = Table[InTable] + Tile[3] + Scratch[2];
}

static void useAt(int InGlobal, int InTable) {
  int *Out = sequence(4);
  useOtherFile<<<1, 1>>>(Out, InGlobal, InTable);
  EXPECT(result(Out) == 12);
}

// GLOBAL: is 0 bytes after the 16-byte allocation
// GLOBAL: SUMMARY: CudaSanitizer: out-of-bounds {{.*}} in useOtherFile(int*, int, int)
static void globalCase(bool Bug) { useAt(Bug ? 4 : 3, 7); }

// VARIABLE: subscript 1 of 'Table' is 8, outside 0:7
static void variableCase(bool Bug) { useAt(3, Bug ? 8 : 7); }

__global__ void lend(int InTile, int AfterSecond) {
  __shared__ int Tile[4];
  int Scratch[3];
  // SHARED: out-of-bounds WRITE of size 4 in shared memory
  // SHARED: #0 put(int*, int)
  // SHARED: 0 bytes after the 16-byte shared variable 'Tile'
  // SHARED: SUMMARY: {{.*}} in lend(int, int)
  put(Tile, InTile);
  // RETURNED: 0 bytes after the 12-byte local variable 'Scratch'
  second(Scratch)[AfterSecond] = 1;
}

static void sharedCase(bool Bug) { lend<<<1, 1>>>(Bug ? 4 : 3, 1); }
static void returnedCase(bool Bug) { lend<<<1, 1>>>(3, Bug ? 2 : 1); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"global", globalCase},
                   {"variable", variableCase},
                   {"shared", sharedCase},
                   {"returned", returnedCase}});
}
#endif
