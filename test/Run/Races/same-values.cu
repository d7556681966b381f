// Threads may write one value to a place, and read it back. That excuses no
// other access.
//
// BUILDS: -O0, -O2, -O2 --no-offload-arch=all --offload-arch=sm_75
// UNSUPPORTED: sm_70
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t flag 2>&1 | FileCheck %s -DIN=vote
// RUN: %run --exit=1 %t counter 2>&1 | FileCheck %s -DIN=count
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s -DIN=echoShared
// RUN: %run --exit=1 %t global 2>&1 | FileCheck %s -DIN=echoGlobal
// RUN: %run --exit=1 %t blocks 2>&1 | FileCheck %s -DIN=echoFirst
// CHECK: ERROR: CudaSanitizer: race
// CHECK: #{{[0-9]}} [[IN]](

#include "../Inputs/Cases.h"

constexpr int Blocks = 512, Threads = 256;

static int *room() { return unwritten<int>(size_t{Blocks} * Threads); }

__global__ void vote(int *Out, bool Bug) {
  __shared__ volatile int Found;
  if (threadIdx.x < 32)
    Found = 1;
  if (!Bug)
    __syncthreads();
  if (threadIdx.x >= 32)
    Out[threadIdx.x] = Found;
}

static void flagCase(bool Bug) { vote<<<1, 64>>>(room(), Bug); }

__global__ void count(int *Total, bool Bug) {
  *Total = 0;
  if (!Bug)
    __syncthreads();
  atomicAdd(Total, 1);
}

static void counterCase(bool Bug) { count<<<1, 2>>>(sequence(1), Bug); }

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void echoShared(int *Out, int Step) {
  __shared__ volatile int Size, Pitch;
  Size = 7 + Step * threadIdx.x;
  Pitch = 8;
  Out[rank()] = Size * Pitch;
}

static void sharedCase(bool Bug) {
  echoShared<<<Blocks, Threads>>>(room(), Bug);
}

/// Two pointers, so that the read is not folded.
__global__ void echoGlobal(int *Out, int *To, const int *From, int Step) {
  *To = 7 + Step * rank();
  Out[rank()] = *From;
}

static void globalCase(bool Bug) {
  int *Word = sequence(1);
  echoGlobal<<<Blocks, Threads>>>(room(), Word, Word, Bug);
}

__global__ void echoFirst(int *Out, int *Word, bool Bug) {
  if (threadIdx.x == 0)
    *Word = 7;
  if (!Bug)
    __syncthreads();
  Out[rank()] = *Word;
}

static void blocksCase(bool Bug) {
  echoFirst<<<Blocks, Threads>>>(room(), sequence(1), Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"flag", flagCase},
                   {"counter", counterCase},
                   {"shared", sharedCase},
                   {"global", globalCase},
                   {"blocks", blocksCase}});
}
