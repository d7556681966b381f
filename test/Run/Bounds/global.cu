// Each kind of access is checked against the exact size of its allocation.
//
// BUILDS: -O0, -O1, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t store 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %run --exit=1 %t add 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: %run --exit=1 %t swap 2>&1 | FileCheck %s --check-prefix=SWAP
// RUN: %run --exit=1 %t under 2>&1 | FileCheck %s --check-prefix=UNDER
// RUN: %run --exit=1 %t straddle 2>&1 | FileCheck %s --check-prefix=STRADDLE
// RUN: %run --exit=1 %t byte 2>&1 | FileCheck %s --check-prefix=BYTE
// RUN: %run --exit=1 %t neighbour 2>&1 | FileCheck %s --check-prefix=NEIGHBOUR

#include "../Inputs/Cases.h"

__global__ void load(const int *In, int *Out, int I) {
  // LOAD: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // LOAD: #0 load({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = In[I];
}

static void loadCase(bool Bug) {
  int *Out = sequence(1);
  // LOAD: is 0 bytes after the 40-byte allocation that argument 'In' points into (element 10 of 10)
  load<<<1, 1>>>(sequence(10), Out, Bug ? 10 : 9);
  EXPECT(result(Out) == 9);
}

__global__ void store(double *Out) {
  // STORE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 8 in global memory
  // STORE: by thread (31,0,0) of block (3,0,0)
  // STORE: #0 store({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Out[blockIdx.x * blockDim.x + threadIdx.x] = 0.5;
}

static void storeCase(bool Bug) {
  // STORE: is 0 bytes after the 1016-byte allocation that argument 'Out' points into (element 127 of 127)
  double *Out = sequence<double>(Bug ? 127 : 128);
  store<<<4, 32>>>(Out);
  EXPECT(result(Out + 127) == 0.5);
}

__global__ void add(int *Bins, int I) {
  // ADD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // ADD: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}.cu:[[@LINE+1]]:{{[0-9]+}} in add(int*, int)
  atomicAdd(Bins + I, 1);
}

static void addCase(bool Bug) {
  int *Bins = sequence(4);
  add<<<2, 32>>>(Bins, Bug ? 4 : 3);
  EXPECT(result(Bins + 3) == 3 + 64);
}

__global__ void compareAndSwap(unsigned long long *Slots, int I) {
  // SWAP: ERROR: CudaSanitizer: out-of-bounds WRITE of size 8 in global memory
  // SWAP: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}.cu:[[@LINE+1]]:
  atomicCAS(Slots + I, 1, 7);
}

static void swapCase(bool Bug) {
  auto *Slots = sequence<unsigned long long>(2);
  compareAndSwap<<<1, 1>>>(Slots, Bug ? 2 : 1);
  EXPECT(result(Slots + 1) == 7);
}

static void underCase(bool Bug) {
  int *Out = sequence(1);
  // UNDER: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // UNDER: is 4 bytes before the 40-byte allocation that argument 'In' points into
  load<<<1, 1>>>(sequence(10), Out, Bug ? -1 : 0);
  EXPECT(result(Out) == 0);
}

__global__ void storeWide(int *Out) {
  // STRADDLE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 8 in global memory
  // STRADDLE: #0 storeWide({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  reinterpret_cast<long long *>(Out)[1] = -1;
}

static void straddleCase(bool Bug) {
  // STRADDLE: is 8 bytes inside the 12-byte allocation
  int *Out = sequence(Bug ? 3 : 4);
  storeWide<<<1, 1>>>(Out);
  EXPECT(result(Out + 3) == -1);
}

__global__ void storeByte(char *Text, int I) { Text[I] = 'x'; }

static void byteCase(bool Bug) {
  char *Text = sequence<char>(13);
  // BYTE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // BYTE: is 0 bytes after the 13-byte allocation
  storeByte<<<1, 1>>>(Text, Bug ? 13 : 12);
  EXPECT(result(Text + 12) == 'x');
}

__global__ void storeAt(int *Out, ptrdiff_t I) { Out[I] = 5; }

// The address is valid, but belongs to another allocation.
static void neighbourCase(bool Bug) {
  int *Mine = sequence(8), *Other = sequence(16);
  // NEIGHBOUR: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // NEIGHBOUR: bytes {{after|before}} the 32-byte allocation that argument 'Out' points into
  storeAt<<<1, 1>>>(Bug ? Mine : Other, Bug ? Other - Mine + 2 : 2);
  EXPECT(result(Other + 2) == 5);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"load", loadCase},
                   {"store", storeCase},
                   {"add", addCase},
                   {"swap", swapCase},
                   {"under", underCase},
                   {"straddle", straddleCase},
                   {"byte", byteCase},
                   {"neighbour", neighbourCase}});
}
