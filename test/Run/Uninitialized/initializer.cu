// A variable's initial value is data, even if it equals the word that new memory
// is filled with.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-init -O2 %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=ERROR
// CHECK: WARNING: CudaSanitizer: the program's data may have bytes of the word 0x7ff37fa9

#include "../Inputs/Cases.h"

constexpr unsigned Fill = 0x7FF37FA9;

__device__ unsigned Table[32] = {1, 2, Fill, 4};

__global__ void sum(unsigned *Total, const unsigned *Values) {
  atomicAdd(Total, Values[threadIdx.x]);
}

int main() {
  unsigned *Total = sequence<unsigned>(1), *Values;
  EXPECT_OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Values), Table));
  sum<<<1, 32>>>(Total, Values);
  EXPECT(result(Total) == Fill + 7);
}
