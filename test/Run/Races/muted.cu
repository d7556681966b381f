// A race that keeps happening stops being counted, and so stops costing time.
// Another race of one of its two accesses is still reported.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t often 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

constexpr int Threads = 64, Words = 32, Blocks = 2048;

enum Mistake { None, AfterFirstWrite, BeforeSecondWrite };

__global__ void swap(int *Out, Mistake Made) {
  __shared__ int Tile[Words][Threads];
  const unsigned Me = threadIdx.x;
  int Sum = 0;
#pragma nounroll
  for (auto &Row : Tile)
    Row[Me] = 1;
  if (Made != AfterFirstWrite)
    __syncthreads();
#pragma nounroll
  for (const auto &Row : Tile)
    Sum += Row[Me ^ 32];
  if (Made != BeforeSecondWrite)
    __syncthreads();
  static_cast<volatile int &>(Tile[0][Me]) = Sum;
  Out[blockIdx.x * Threads + Me] = Sum;
}

// Unmuted, the first would be counted over three million times.
// CHECK: ERROR: CudaSanitizer: race
// CHECK: this site has failed 1{{[0-9]{6} }}times
// CHECK: ERROR: CudaSanitizer: race
// CHECK: volatile int
// CHECK-NOT: ERROR
static void oftenCase(bool Bug) {
  int *Out = unwritten<int>(Blocks * Threads);
  swap<<<Blocks, Threads>>>(Out, Bug ? AfterFirstWrite : None);
  waitForKernels();
  swap<<<1, Threads>>>(Out, Bug ? BeforeSecondWrite : None);
  EXPECT(result(Out) == Words || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"often", oftenCase}});
}
