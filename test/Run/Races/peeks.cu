// A plain read that only decides whether to try an atomic may be stale.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t table 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t minimum 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t limit 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t other 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

constexpr int Threads = 64, Slots = 128;

// A peek excuses no plain write.
__global__ void insert(int *Table, bool Bug) {
  const int Key = -1 - threadIdx.x;
  for (int I = threadIdx.x % 4; I < Slots; ++I)
    if (Table[I] == I && atomicCAS(&Table[I], I, Key) == I)
      break;
  if (Bug && threadIdx.x == 40)
    Table[0] = -1;
}

static void tableCase(bool Bug) {
  int *Table = sequence(Slots);
  insert<<<1, Threads>>>(Table, Bug);
  EXPECT(result(Table + Threads - 1) < 0 && result(Table + Threads) > 0);
}

__device__ __noinline__ bool improves(const int *Best, int New) {
  return New < *Best;
}
__device__ __noinline__ void improve(int *Best, int New) {
  atomicMin(Best, New);
}

__global__ void minimize(int *Best, int *Out, bool Bug) {
  if (improves(Best, -1 - threadIdx.x))
    improve(Best, -1 - threadIdx.x);
  if (!Bug)
    __syncthreads();
  Out[threadIdx.x] = *Best;
}

static void minimumCase(bool Bug) {
  int *Out = sequence(Threads);
  minimize<<<1, Threads>>>(sequence(1), Out, Bug);
  EXPECT(result(Out) == -Threads || Bug);
}

// An addition does not test again, so this count overshoots its limit.
__global__ void countTo(int *Count, int Limit, bool Bug) {
  if (!Bug || *Count < Limit)
    atomicAdd(Count, 1);
}

static void limitCase(bool Bug) {
  countTo<<<1, Threads>>>(sequence(1), 40, Bug);
}

struct Results {
  int *Most;
};
__shared__ int Count;
__device__ int readCount() { return Count; }

// An atomic on another object makes no read a peek.
__global__ void countThenMaximize(Results Out, bool Bug) {
  if (threadIdx.x == 0)
    Count = 0;
  __syncthreads();
  atomicAdd(&Count, 1);
  if (!Bug)
    __syncthreads();
  atomicMax(Out.Most, readCount());
}

static void otherCase(bool Bug) {
  countThenMaximize<<<1, Threads>>>({sequence(1)}, Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"table", tableCase},
                   {"minimum", minimumCase},
                   {"limit", limitCase},
                   {"other", otherCase}});
}
