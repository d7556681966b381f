// A cooperative launch that fills the device, which allows 32 registers a
// thread, still fits. No faulty form: it could strand blocks at the barrier.
//
// BUILDS: -fsanitize=cuda-memory, -fsanitize=cuda
// RUN: %if sm_90 %{ %clangxx_plain -O2 --cuda-device-only -Xcuda-ptxas -v -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=PLAIN %}
// RUN: %clangxx_sanitized %build_flags -O2 %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>

constexpr int Carried = 12;

// PLAIN: Used {{2[6-9]|3[0-2]}} registers
__global__ void relay(int *A, int *B, int *C, int *D, int *E, int *F) {
  auto Grid = cooperative_groups::this_grid();
  int Me = Grid.thread_rank(), Mirror = Grid.size() - 1 - Me;
  // These stay in registers across the barrier.
  int Values[Carried];
#pragma unroll
  for (int I = 0; I < Carried; ++I)
    Values[I] = C[Me / 16 * 16 + I];
  B[Me] = A[Mirror] + D[Me] + E[Me] + F[Me];
  Grid.sync();
  int Sum = B[Mirror] - D[Mirror] - E[Mirror] - F[Mirror];
#pragma unroll
  for (int Value : Values)
    Sum = (Sum ^ Value) + 1;
  A[Me] = Sum;
}

int main() {
  const int BlockSize = 256;
  cudaDeviceProp Device;
  EXPECT_OK(cudaGetDeviceProperties(&Device, 0));
  int Count = Device.multiProcessorCount * Device.maxThreadsPerMultiProcessor;

  int *Arrays[6];
  void *Arguments[6];
  for (int I = 0; I < 6; ++I) {
    Arrays[I] = sequence(Count);
    Arguments[I] = &Arrays[I];
  }
  EXPECT_OK(cudaLaunchCooperativeKernel(relay, Count / BlockSize, BlockSize,
                                        Arguments));
  for (int Thread : {0, Count - 1}) {
    int Expected = Thread;
    for (int I = 0; I < Carried; ++I)
      Expected = (Expected ^ (Thread / 16 * 16 + I)) + 1;
    EXPECT(result(Arrays[0] + Thread) == Expected);
  }
}
