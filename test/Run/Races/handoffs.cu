// Races between blocks, and what orders threads that share no barrier.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t last 2>&1 | FileCheck %s --check-prefix=LAST
// RUN: %run --exit=1 %t lock 2>&1 | FileCheck %s --check-prefix=LOCK
// RUN: %run --exit=1 %t scope 2>&1 | FileCheck %s --check-prefix=SCOPE
// RUN: %run --exit=1 %t volatile 2>&1 | FileCheck %s --check-prefix=VOLATILE
// RUN: %run --exit=1 %t grid 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: %run --exit=1 %t named 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: %run --exit=1 %t graph 2>&1 | FileCheck %s --check-prefix=GRAPH
//
// RUN: env CUDASAN_OPTIONS=print_stats=1 %run %t 2>&1 | FileCheck %s --check-prefix=STATS
// STATS: {{[1-9][0-9]*}} possible races went unchecked

#include "../Inputs/Streams.h"

#include <cooperative_groups.h>

__global__ void sumInLastBlock(int *Parts, unsigned *Done, bool Bug) {
  Parts[blockIdx.x] = 1;
  if (!Bug)
    __threadfence();
  if (atomicAdd(Done, 1) != gridDim.x - 1)
    return;
  *Done = 0;
  for (unsigned I = 0; I < gridDim.x; ++I)
    *Done += Parts[I];
}

static void lastCase(bool Bug) {
  unsigned *Done = sequence<unsigned>(1);
  // LAST: race READ of size 4 in global memory
  // LAST: no grid sync, and no fence with a flag, orders these blocks
  sumInLastBlock<<<8, 1>>>(sequence(8), Done, Bug);
  EXPECT(result(Done) == 8 || Bug);
}

__global__ void addUnderLock(int *Lock, int *Total, bool Bug) {
  while (atomicCAS(Lock, 0, 1) != 0)
    ;
  __threadfence_block();
  if (!Bug)
    __threadfence();
  ++*Total;
  Bug ? __threadfence_block() : __threadfence();
  atomicExch(Lock, 0);
}

static void lockCase(bool Bug) {
  int *Total = sequence(1);
  // LOCK: race {{.*}} in global memory
  // LOCK: #0 addUnderLock
  addUnderLock<<<8, 1>>>(sequence(1), Total, Bug);
  EXPECT(result(Total) == 8 || Bug);
}

__global__ void tally(int *Totals, int Stride) {
  atomicAdd_block(Totals + Stride * blockIdx.x, 1);
}

static void scopeCase(bool Bug) {
  // SCOPE: an atomic operation of block scope
  tally<<<4, 32>>>(sequence(4), !Bug);
}

template <class T> __global__ void stamp(T *Latest) { *Latest = blockIdx.x; }

static void volatileCase(bool Bug) {
  // VOLATILE: race WRITE
  if (Bug)
    stamp<int><<<4, 1>>>(sequence(1));
  stamp<volatile int><<<4, 1>>>(sequence(1));
}

__global__ void rotate(int *Values, int *Out, bool Bug) {
  Values[blockIdx.x] = -1;
  if (!Bug)
    cooperative_groups::this_grid().sync();
  Out[blockIdx.x] = Values[(blockIdx.x + 1) % gridDim.x];
}

static void gridCase(bool Bug) {
  int *Values = sequence(4), *Out = sequence(4);
  void *Arguments[] = {&Values, &Out, &Bug};
  // GRID: orders these blocks
  EXPECT_OK(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(rotate), 4, 1,
                                        Arguments));
  EXPECT(result(Out) == -1 || Bug);
}

__global__ void produceAndConsume(int *Out, bool Bug) {
  __shared__ int Queue[32];
  if (threadIdx.x < 32) {
    Queue[threadIdx.x] = 5;
    if (!Bug)
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    return;
  }
  if (!Bug)
    asm volatile("bar.sync 1, 64;" ::: "memory");
  Out[threadIdx.x - 32] = Queue[threadIdx.x - 32];
}

static void namedCase(bool Bug) {
  int *Out = sequence(32);
  // NAMED: shared variable 'Queue'
  produceAndConsume<<<1, 64>>>(Out, Bug);
  EXPECT(result(Out) == 5 || Bug);
}

// Each launch gives an element to another thread.
__global__ void shift(int *Values, const int *Turn, int Spread) {
  ++Values[(blockIdx.x * Spread + *Turn) % gridDim.x];
}
__global__ void advance(int *Turn) { ++*Turn; }

static void graphCase(bool Bug) {
  int *Values = sequence(4), *Turn = sequence(1);
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  cudaGraphExec_t Graph = capture(Stream, [&] {
    // GRAPH: SUMMARY: CudaSanitizer: race {{.*}} in shift(
    shift<<<4, 1, 0, Stream>>>(Values, Turn, Bug ? 2 : 1);
    advance<<<1, 1, 0, Stream>>>(Turn);
  });
  for (int Round = 0; Round < 3; ++Round)
    EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  EXPECT(result(Values) == 3 || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"last", lastCase},
                   {"lock", lockCase},
                   {"scope", scopeCase},
                   {"volatile", volatileCase},
                   {"grid", gridCase},
                   {"named", namedCase},
                   {"graph", graphCase}});
}
