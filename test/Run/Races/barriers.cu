// Races within a block, and the barriers that rule them out.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t tile 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: %run --exit=1 %t bytes 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: %run --exit=1 %t halves 2>&1 | FileCheck %s --check-prefix=HALVES
// RUN: %run --exit=1 %t callee 2>&1 | FileCheck %s --check-prefix=CALLEE
// RUN: %run --exit=1 %t atomic 2>&1 | FileCheck %s --check-prefix=ATOMIC
// RUN: %run --exit=1 %t mixed 2>&1 | FileCheck %s --check-prefix=MIXED
// RUN: %run --exit=1 %t same 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
//
// RUN: env CUDASAN_OPTIONS=report_same_value_races=1 %run --exit=1 %t 2>&1 | FileCheck %s --check-prefix=SAME

#include "../Inputs/Cases.h"

__global__ void reverse(int *Out, bool Bug) {
  __shared__ int Tile[64];
  // TILE: ERROR: CudaSanitizer: race {{READ|WRITE}} of size 4 in shared memory
  // TILE-DAG: #0 reverse({{.*}}barriers.cu:[[@LINE+3]]
  // TILE-DAG: while thread ({{[0-9]+}},0,0) of block (0,0,0) {{read|wrote}} it, at:
  // TILE-DAG: #0 reverse({{.*}}barriers.cu:[[@LINE+4]]
  Tile[threadIdx.x] = threadIdx.x;
  if (!Bug)
    __syncthreads();
  Out[threadIdx.x] = Tile[63 - threadIdx.x];
  // TILE: the race is at offset {{[0-9]+}} of shared variable 'Tile'
  // TILE-NEXT: no __syncthreads orders these warps
  // TILE-NOT: ERROR
}

static void tileCase(bool Bug) {
  int *Out = sequence(64);
  reverse<<<1, 64>>>(Out, Bug);
  EXPECT(result(Out) == 63 || Bug);
}

__global__ void mark(char *Bytes, unsigned Last) {
  Bytes[min(threadIdx.x, Last)] = static_cast<char>(threadIdx.x);
}

static void bytesCase(bool Bug) {
  // BYTES: race WRITE of size 1 in global memory
  // BYTES: is 2 bytes inside the 4-byte allocation
  // BYTES: lanes of one warp
  mark<<<1, 4>>>(sequence<char>(4), Bug ? 2 : 3);
}

__global__ void swapInHalves(int *Out, int Distance) {
  __shared__ int Slots[32];
  Slots[threadIdx.x] = threadIdx.x;
  // The halves' counts of barriers differ from here on.
  if (threadIdx.x < 16)
    __syncwarp(0xFFFF);
  __syncwarp(threadIdx.x < 16 ? 0xFFFF : 0xFFFF0000);
  const int Near = Slots[threadIdx.x ^ Distance];
  __syncwarp();
  Slots[threadIdx.x] = Near;
  __syncwarp();
  Out[threadIdx.x] = Slots[threadIdx.x ^ 16];
}

static void halvesCase(bool Bug) {
  int *Out = sequence(32);
  // HALVES: no __syncwarp or __syncthreads orders these lanes
  swapInHalves<<<1, 32>>>(Out, Bug ? 16 : 8);
  EXPECT(result(Out) == 24 || Bug);
}

__noinline__ __device__ void put(int *Slot, int Value) { *Slot = Value; }
__noinline__ __device__ void waitIf(bool Wanted) {
  if (Wanted)
    __syncthreads();
}

__global__ void passAlong(int *Out, bool Bug) {
  extern __shared__ int Ring[];
  put(&Ring[threadIdx.x], threadIdx.x);
  waitIf(!Bug);
  Out[threadIdx.x] = Ring[(threadIdx.x + 32) % 64];
}

static void calleeCase(bool Bug) {
  int *Out = sequence(64);
  // CALLEE: race
  // CALLEE: #0 put(
  passAlong<<<1, 64, 256>>>(Out, Bug);
}

__global__ void count(int *Out, bool Bug) {
  __shared__ int Total;
  if (threadIdx.x == 0)
    Total = 0;
  __syncthreads();
  atomicAdd(&Total, 1);
  if (!Bug)
    __syncthreads();
  if (threadIdx.x == 0)
    *Out = Total;
}

static void atomicCase(bool Bug) {
  int *Out = sequence(1);
  // ATOMIC: the race is at offset {{.*}} shared variable 'Total'
  count<<<1, 64>>>(Out, Bug);
  EXPECT(result(Out) == 64 || Bug);
}

__global__ void flag(int *Found, int Step) { *Found = 1 + Step * threadIdx.x; }

static void sameCase(bool Bug) {
  // SAME: race WRITE of size 4 in global memory
  flag<<<2, 64>>>(sequence(1), Bug);
}

static void overflowCase(bool Bug) {
  // OVERFLOW-NOT: race WRITE
  // OVERFLOW: out-of-bounds WRITE
  // OVERFLOW-NOT: race WRITE
  flag<<<1, Bug ? 64 : 1>>>(sequence(1) + Bug, 1);
}

// The count of barriers in a cell wraps round.
__global__ void readOften(int *Out) {
  __shared__ volatile int Constant;
  if (threadIdx.x == 0)
    Constant = 1;
  for (int Round = 0; Round < 4100; ++Round) {
    __syncthreads();
    Out[threadIdx.x] += Constant;
  }
}

static void longCase(bool) {
  int *Out = sequence(2);
  readOften<<<1, 2>>>(Out);
  EXPECT(result(Out + 1) == 4101);
}

// The first warp's atomic comes after its read, but does not stand for it.
__global__ void readThenAdd(int *Out, bool Waits) {
  __shared__ int Count;
  if (threadIdx.x == 0)
    Count = 0;
  __syncthreads();
  if (threadIdx.x == 0)
    *Out = Count;
  Waits ? __syncthreads() : __syncwarp();
  atomicAdd(&Count, 1);
  __syncthreads();
  if (threadIdx.x == 0)
    *Out += Count;
}

// MIXED: race {{.*}} in shared memory
// MIXED: #{{[0-9]}} readThenAdd
static void mixedCase(bool Bug) { readThenAdd<<<1, 64>>>(sequence(1), !Bug); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"tile", tileCase},
                   {"bytes", bytesCase},
                   {"halves", halvesCase},
                   {"callee", calleeCase},
                   {"atomic", atomicCase},
                   {"mixed", mixedCase},
                   {"same", sameCase},
                   {"overflow", overflowCase},
                   {"long", longCase}});
}
