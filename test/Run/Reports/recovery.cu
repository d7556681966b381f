// A kernel goes on without its bad accesses, and each site gets one report.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize-recover=cuda-memory %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t crowd 2>&1 | FileCheck %s --check-prefix=CROWD
// RUN: %run --exit=1 %t kinds 2>&1 | FileCheck %s --check-prefix=KINDS
// RUN: %run --exit=1 %t loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %run --exit=1 %t free 2>&1 | FileCheck %s --check-prefix=FREE
// RUN: %run --exit=1 %t swap 2>&1 | FileCheck %s --check-prefix=SWAP

#include "../Inputs/Cases.h"

#include <cudasan/cudasan.h>

/// Shows that the kernel ran to its end, and the program's checks held.
static void wentOn(bool Bug) {
  EXPECT_OK(cudaDeviceSynchronize());
  if (Bug)
    fputs("went on\n", stderr);
}

__global__ void crowd(int *Data, unsigned Offset) {
  // CROWD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CROWD: #0 crowd({{.*}}) {{.*}}.cu:[[@LINE+5]]:
  // CROWD: this site has failed 1048576 times
  // CROWD-NOT: ERROR
  // CROWD: went on
  // CROWD: the out-of-bounds at {{.*}}.cu:[[@LINE+1]]:{{.*}} happened 2097152 times in all
  Data[Offset] = -1;
}

static void crowdCase(bool Bug) {
  int *Data = sequence(128), *Neighbour = sequence(1);
  for (int Launch = 0; Launch < 2; ++Launch) {
    crowd<<<4096, 256>>>(Data, Bug ? Neighbour - Data : 0);
    EXPECT(result(Neighbour) == 0);
  }
  wentOn(Bug);
}

struct Hits {
  int Ids[2];
  int Count;
};

__global__ void kinds(int *Out, Hits *Given, int Index, const int *Maybe) {
  __shared__ int Tile[2][2];
  Tile[1][0] = 3;
  // KINDS: out-of-bounds WRITE of size 4 in shared memory
  // KINDS: subscript 2 of 'Tile' is 2
  Tile[0][Index] = 100;
  // KINDS: out-of-bounds READ of size 4 in global memory
  // KINDS: this site has failed 1 time;
  int Sum = Given->Ids[Index * Index];
  // KINDS: wild-pointer READ
  Sum += *Maybe;
  // KINDS: out-of-bounds WRITE
  // KINDS: subscript 1 of 'Given.Ids' is 2
  atomicAdd(&Given->Ids[Index], 5);
  // KINDS: misaligned READ
  Sum += *reinterpret_cast<int *>(reinterpret_cast<char *>(Given) + Index / 2);
  // KINDS: subscript 1 of 'v' is 2, outside 0:1
  cudasan::view<int, 1>(Given->Ids, {2}, "v")(Index) = 9;
  // KINDS-NOT: ERROR
  *Out = Sum + Tile[1][0] + Given->Count;
}

static void kindsCase(bool Bug) {
  int *Out = sequence(1), *Words = sequence(3);
  kinds<<<1, 1>>>(Out, reinterpret_cast<Hits *>(Words), Bug ? 2 : 1,
                  Bug ? nullptr : Words + 1);
  EXPECT(result(Out) == (Bug ? 0 : 2) + 3 + 2);
  // KINDS: went on
  wentOn(Bug);
}

__global__ void sum(int *Out, const int *In, int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    // LOOP: (element 10 of 10)
    // LOOP: this site has failed 7 times
    Sum += In[I];
  *Out = Sum;
}

static void loopCase(bool Bug) {
  int *Out = sequence(1);
  sum<<<1, 1>>>(Out, sequence(10), Bug ? 17 : 10);
  EXPECT(result(Out) == 45);
  // LOOP: went on
  wentOn(Bug);
}

__global__ void twice(int Frees) {
  void *Block = malloc(8);
  for (int I = 0; I < Frees; ++I)
    // FREE: double-free
    // FREE: went on
    free(Block);
}

static void freeCase(bool Bug) {
  twice<<<1, 1>>>(Bug ? 2 : 1);
  wentOn(Bug);
}

/// Gives up in the end, so as not to hang.
__global__ void swap(int *Out, int *Words, int Index) {
  int Expected = 7;
  // SWAP: out-of-bounds WRITE
  while (!__atomic_compare_exchange_n(Words + Index, &Expected, 1, false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
         *Out < 9)
    ++*Out;
}

static void swapCase(bool Bug) {
  int *Out = sequence(1);
  swap<<<1, 1>>>(Out, sequence(2), Bug ? 2 : 1);
  EXPECT(result(Out) == 1);
  // SWAP: went on
  wentOn(Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"crowd", crowdCase},
                   {"kinds", kindsCase},
                   {"loop", loopCase},
                   {"swap", swapCase},
                   {"free", freeCase}});
}
