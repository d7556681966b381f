// Shared arrays have their own bounds; dynamic ones take the launch's size.
//
// BUILDS: -O0, -O2 -g
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t store 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t under 2>&1 | FileCheck %s --check-prefix=UNDER
// RUN: %run --exit=1 %t add 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: %run --exit=1 %t dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: %run --exit=1 %t resized 2>&1 | FileCheck %s --check-prefix=RESIZED

#include "../Inputs/Cases.h"

__global__ void twoTiles(int *Out, int Write, int Read) {
  __shared__ int First[8], Second[8];
  First[threadIdx.x] = 1;
  Second[threadIdx.x] = 2;
  __syncthreads();
  if (threadIdx.x != 0)
    return;
  // STORE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // STORE: #0 twoTiles({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  First[Write] = 10;
  // LOAD: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in shared memory
  // LOAD: #0 twoTiles({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  int Value = Second[Read];
  *Out = Value + First[Read & 7];
}

static void storeCase(bool Bug) {
  int *Out = sequence(1);
  // STORE: subscript 1 of 'First' is 8, outside 0:7
  twoTiles<<<1, 8>>>(Out, Bug ? 8 : 7, 7);
  EXPECT(result(Out) == 12);
}

static void loadCase(bool Bug) {
  int *Out = sequence(1);
  // LOAD: subscript 1 of 'Second' is 10, outside 0:7
  twoTiles<<<1, 8>>>(Out, 0, Bug ? 10 : 7);
  EXPECT(result(Out) == 3);
}

static void underCase(bool Bug) {
  int *Out = sequence(1);
  // UNDER: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in shared memory
  // UNDER: subscript 1 of 'Second' is -1, outside 0:7
  twoTiles<<<1, 8>>>(Out, 0, Bug ? -1 : 0);
  EXPECT(result(Out) == 12);
}

__global__ void count(int *Out, int Modulus) {
  __shared__ int Bins[4];
  if (threadIdx.x < 4)
    Bins[threadIdx.x] = 0;
  __syncthreads();
  // ADD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // ADD: subscript 1 of 'Bins' is 4, outside 0:3
  // ADD: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(&Bins[threadIdx.x % Modulus], 1);
  __syncthreads();
  *Out = Bins[3];
}

static void addCase(bool Bug) {
  int *Out = sequence(1);
  count<<<1, 32>>>(Out, Bug ? 5 : 4);
  EXPECT(result(Out) == 8);
}

__global__ void reverse(int *Data) {
  extern __shared__ int Buffer[];
  // DYNAMIC: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // DYNAMIC: by thread (15,0,0)
  // DYNAMIC: #0 reverse({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Buffer[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Buffer[blockDim.x - 1 - threadIdx.x];
}

static void dynamicCase(bool Bug) {
  int *Data = sequence(16);
  // DYNAMIC: the access is 0 bytes after the 60-byte dynamic shared memory 'Buffer'
  reverse<<<1, 16, Bug ? 60 : 64>>>(Data);
  EXPECT(result(Data) == 15);
}

static void resizedCase(bool Bug) {
  int *Data = sequence(16);
  reverse<<<1, 16, 4096>>>(Data);
  // RESIZED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // RESIZED: the 28-byte dynamic shared memory 'Buffer'
  reverse<<<1, 8, Bug ? 28 : 32>>>(Data);
  EXPECT(result(Data) == 8);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"store", storeCase},
                   {"load", loadCase},
                   {"under", underCase},
                   {"add", addCase},
                   {"dynamic", dynamicCase},
                   {"resized", resizedCase}});
}
