// An asynchronous copy lands when its thread waits for it.
//
// UNSUPPORTED: sm_70, sm_75
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t wait 2>&1 | FileCheck %s --check-prefix=WAIT
// RUN: %run --exit=1 %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER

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

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"wait", waitCase}, {"barrier", barrierCase}});
}
