// Every spelling of a release and of a wait publishes data between blocks.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t swap 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t sequential 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t loop 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

// No wait can go on for ever.
constexpr int MostTries = 10000000;

__device__ void swapToRelease(int *Flag, bool Bug) {
  int Zero = 0;
  if (Bug)
    atomicCAS(Flag, 0, 1);
  else
    __atomic_compare_exchange_n(Flag, &Zero, 1, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
}

__device__ void addInSequence(int *Flag, bool Bug) {
  if (Bug)
    atomicOr(Flag, 1);
  else
    __atomic_fetch_add(Flag, 1, __ATOMIC_SEQ_CST);
}

__device__ void storeInPTX(int *Flag, bool Bug) {
  if (Bug) // NOLINT(bugprone-branch-clone): the text differs.
    asm volatile("st.relaxed.gpu.b32 [%0], 1;" ::"l"(Flag) : "memory");
  else
    asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(Flag) : "memory");
}

__device__ void waitInSource(int *Flag) {
  for (int I = 0; I < MostTries && !__atomic_load_n(Flag, __ATOMIC_ACQUIRE);)
    ++I;
}

__device__ void waitInPTX(int *Flag) {
  asm volatile("{ .reg .pred p; .reg .b32 r, n; mov.b32 n, 0;\n"
               "again: ld.acquire.gpu.b32 r, [%0]; add.s32 n, n, 1;\n"
               "setp.eq.s32 p, r, 0; setp.lt.and.s32 p, n, %1, p;\n"
               "@p bra again; }" ::"l"(Flag),
               "n"(MostTries)
               : "memory");
}

template <void Signal(int *, bool), void Wait(int *)>
__global__ void pass(int *Data, int *Flag, int *Out, bool Bug) {
  if (blockIdx.x == 0) {
    *Data = 42;
    Signal(Flag, Bug);
  } else {
    Wait(Flag);
    *Out = *Data;
  }
}

template <void Signal(int *, bool), void Wait(int *)> void passCase(bool Bug) {
  int *Out = sequence(1);
  pass<Signal, Wait><<<2, 1>>>(sequence(1), sequence(1), Out, Bug);
  EXPECT(result(Out) == 42 || Bug);
}

// A statement's own barrier comes before its load.
__global__ void exchangeInPTX(int *Values, int *Out) {
  Values[threadIdx.x] = -1;
  asm volatile("bar.sync 0; ld.b32 %0, [%1];"
               : "=r"(Out[threadIdx.x])
               : "l"(Values + (threadIdx.x ^ 32))
               : "memory");
}

static void barrierCase(bool) {
  int *Out = sequence(64);
  exchangeInPTX<<<1, 64>>>(sequence(64), Out);
  EXPECT(result(Out) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"swap", passCase<swapToRelease, waitInSource>},
                   {"sequential", passCase<addInSequence, waitInSource>},
                   {"loop", passCase<storeInPTX, waitInPTX>},
                   {"barrier", barrierCase}});
}
