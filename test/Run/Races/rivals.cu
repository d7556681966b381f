// Races between accesses that look as if they could not meet.
//
// UNSUPPORTED: sm_70, sm_75
// BUILDS: -O2 -fsanitize=cuda, -O3 -fno-sanitize=cuda-memory -fsanitize=cuda-race
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t arguments 2>&1 | FileCheck %s -DIN=shift
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s -DIN=shift
// RUN: %run --exit=1 %t variable 2>&1 | FileCheck %s -DIN=toVariable
// RUN: %run --exit=1 %t loaded-read 2>&1 | FileCheck %s -DIN=gather
// RUN: %run --exit=1 %t loaded-write 2>&1 | FileCheck %s -DIN=scatter
// RUN: %run --exit=1 %t update 2>&1 | FileCheck %s -DIN=accumulate
// RUN: %run --exit=1 %t unfenced 2>&1 | FileCheck %s -DIN=mean
// RUN: %run --exit=1 %t early 2>&1 | FileCheck %s -DIN=addToCopy
// RUN: %run --exit=1 %t round 2>&1 | FileCheck %s -DIN=rotate
// RUN: %run --exit=1 %t dynamic 2>&1 | FileCheck %s -DIN=twoNames
// CHECK: ERROR: CudaSanitizer: race
// CHECK: #{{[0-9]}} [[IN]](

#include "../Inputs/Cases.h"

#include <cuda_pipeline.h>

constexpr int Threads = 64, Room = 2 * Threads + 1;

__global__ void shift(int *Out, const int *In) {
  Out[threadIdx.x] = In[threadIdx.x + 1];
}

static void argumentsCase(bool Bug) {
  int *Out = sequence(Room);
  shift<<<1, Threads>>>(Out, Bug ? Out : sequence(Room));
}

static void interiorCase(bool Bug) {
  int *Both = sequence(Room);
  shift<<<1, Threads>>>(Both + Threads + 1 - Bug, Both);
}

__device__ int Variable[Room];

__global__ void toVariable(const int *In) {
  Variable[threadIdx.x] = In[threadIdx.x + 1];
}

static void variableCase(bool Bug) {
  void *Address = nullptr;
  EXPECT_OK(cudaGetSymbolAddress(&Address, Variable));
  toVariable<<<1, Threads>>>(Bug ? static_cast<int *>(Address)
                                 : sequence(Room));
}

__global__ void gather(int *Out, int *const *Rows) {
  Out[threadIdx.x] = Rows[0][threadIdx.x + 1];
}

static void loadedReadCase(bool Bug) {
  int *Out = sequence(Room), *Row = Bug ? Out : sequence(Room);
  gather<<<1, Threads>>>(Out, upload(&Row, 1));
}

__global__ void scatter(int *const *Rows, const int *In) {
  Rows[0][threadIdx.x] = In[threadIdx.x + 1];
}

static void loadedWriteCase(bool Bug) {
  int *In = sequence(Room), *Row = Bug ? In : sequence(Room);
  scatter<<<1, Threads>>>(upload(&Row, 1), In);
}

// Both threads write the same value, but each has read it too.
__global__ void accumulate(int *Sums, int Stride) {
  Sums[threadIdx.x * Stride] += Stride;
}

static void updateCase(bool Bug) { accumulate<<<1, 2>>>(sequence(2), !Bug); }

__global__ void mean(int *Sum, unsigned *Ticket, bool Fences) {
  atomicAdd(Sum, 6);
  if (Fences)
    __threadfence();
  if (atomicInc(Ticket, gridDim.x) == gridDim.x - 1)
    *Sum /= 2;
}

static void unfencedCase(bool Bug) {
  mean<<<2, 1>>>(sequence(1), sequence<unsigned>(1), !Bug);
}

__global__ void addToCopy(int *Data, bool Waits) {
  __shared__ int Copy[Threads];
  __pipeline_memcpy_async(&Copy[threadIdx.x], &Data[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (Waits)
    __pipeline_wait_prior(0);
  Copy[threadIdx.x] += 1;
  __pipeline_wait_prior(0);
  __syncthreads();
  Data[threadIdx.x] = Copy[threadIdx.x ^ 1];
}

static void earlyCase(bool Bug) {
  addToCopy<<<1, Threads>>>(sequence(Threads), !Bug);
}

__global__ void rotate(int *Out, int Rounds, bool Waits) {
  __shared__ int Ring[Threads];
  int Own = Out[threadIdx.x];
  for (int Round = 0; Round < Rounds; ++Round) {
    Ring[threadIdx.x] = Own;
    __syncthreads();
    Own = Ring[(threadIdx.x + 1) % Threads];
    if (Waits)
      __syncthreads();
  }
  Out[threadIdx.x] = Own;
}

static void roundCase(bool Bug) {
  rotate<<<1, Threads>>>(sequence(Threads), 2, !Bug);
}

__global__ void twoNames(int *Out, int Distance) {
  extern __shared__ int First[], Second[];
  First[threadIdx.x] = 1;
  __syncthreads();
  Second[threadIdx.x + Distance] = 2;
  Out[threadIdx.x] = First[threadIdx.x];
}

static void dynamicCase(bool Bug) {
  twoNames<<<1, Threads, Room * sizeof(int)>>>(sequence(Threads),
                                               Threads - Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"arguments", argumentsCase},
                   {"interior", interiorCase},
                   {"variable", variableCase},
                   {"loaded-read", loadedReadCase},
                   {"loaded-write", loadedWriteCase},
                   {"update", updateCase},
                   {"unfenced", unfencedCase},
                   {"early", earlyCase},
                   {"round", roundCase},
                   {"dynamic", dynamicCase}});
}
