// The optimiser may read a variable where the source does not. That is no race.
//
// BUILDS: -O2, -O3, -O3 -fno-sanitize=cuda-memory
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t loop 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t inlined 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t argument 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

constexpr int Threads = 128, Count = 512;

// Unless Slack lets a second thread match, only one thread touches Found.
__global__ void find(const int *Keys, int N, int Slack, int *Out) {
  __shared__ int Found;
  if (threadIdx.x == 0)
    Found = 1 << 20;
  __syncthreads();
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    if (Keys[I] == 300 || Keys[I] == 300 + Slack)
      Found |= I;
  __syncthreads();
  if (threadIdx.x == 0)
    *Out = Found;
}

static void loopCase(bool Bug) {
  int *Out = sequence(1);
  find<<<1, Threads>>>(sequence(Count), Count, Bug ? 40 : 0, Out);
  EXPECT(result(Out) == (1 << 20 | 300) || Bug);
}

__device__ struct {
  int Before, Sum;
} Totals;

__device__ void addIfMatches(int &Sum, const int *Keys, int N, int Slack) {
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    if (Keys[I] == 300 || Keys[I] == 300 + Slack)
      Sum += I;
}

__global__ void findThroughReference(const int *__restrict__ Keys, int N,
                                     int Slack) {
  addIfMatches(Totals.Sum, Keys, N, Slack);
}

static void inlinedCase(bool Bug) {
  findThroughReference<<<1, Threads>>>(sequence(Count), Count, Bug ? 40 : 0);
}

static __device__ __noinline__ int readIf(bool Wanted, const int &Value) {
  return Wanted ? Value : 0;
}

__global__ void readOwn(int *Out, unsigned Reader) {
  __shared__ int Value;
  if (threadIdx.x == 0)
    Value = Out[0] + 1;
  Out[threadIdx.x] = readIf(threadIdx.x == Reader, Value);
}

static void argumentCase(bool Bug) {
  readOwn<<<1, Threads>>>(sequence(Threads), Bug ? 40 : 0);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"loop", loopCase},
                   {"inlined", inlinedCase},
                   {"argument", argumentCase}});
}
