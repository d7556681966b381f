// An asynchronous copy lands when its thread waits for it.
//
// UNSUPPORTED: sm_70, sm_75
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t wait 2>&1 | FileCheck %s --check-prefix=WAIT
// RUN: %run --exit=1 %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER
// RUN: %run --exit=1 %t clamped 2>&1 | FileCheck %s --check-prefix=CLAMPED

#include "../Inputs/Cases.h"

#include <cuda_pipeline.h>

template <int InFlight>
__global__ void stage(int *Out, const int *In, bool Meets) {
  __shared__ int Stages[2][64];
  for (auto &Stage : Stages) {
    __pipeline_memcpy_async(&Stage[threadIdx.x], In + threadIdx.x, sizeof(int));
    __pipeline_commit();
  }
  if (!Meets)
    __syncthreads();
  __pipeline_wait_prior(InFlight);
  if (Meets)
    __syncthreads();
  Out[threadIdx.x] = Stages[0][63 - threadIdx.x];
  __pipeline_wait_prior(0);
}

static void waitCase(bool Bug) {
  int *Out = sequence(64);
  // WAIT: was copying to it
  // WAIT: the asynchronous copy has not been waited for
  (Bug ? stage<2> : stage<1>)<<<1, 64>>>(Out, sequence(64), true);
  EXPECT(result(Out) == 63 || Bug);
}

static void barrierCase(bool Bug) {
  // BARRIER: shared variable 'Stages'
  stage<1><<<1, 64>>>(sequence(64), sequence(64), !Bug);
}

// Surplus threads may repeat the last copy, but not make another to its place.
// CLAMPED: race WRITE of size 4 in shared memory
__global__ void clamp(int *Out, const int *In, bool ClampsSource) {
  __shared__ int Tile[40];
  const int Own = min(threadIdx.x, 39U);
  __pipeline_memcpy_async(&Tile[Own], In + (ClampsSource ? Own : threadIdx.x),
                          sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  Out[threadIdx.x] = Tile[39 - Own];
}

static void clampedCase(bool Bug) {
  int *Out = sequence(96);
  clamp<<<1, 96>>>(Out, sequence(96), !Bug);
  EXPECT(result(Out) == 39 || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"wait", waitCase}, {"barrier", barrierCase}, {"clamped", clampedCase}});
}
