// Host and device share one copy of a __managed__ variable, which has bounds.
//
// BUILDS: -O0, -O2 -fgpu-rdc
// RUN: not %clangxx_sanitized -DCONSTANT -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t share 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

__managed__ int Table[4] = {1, 2, 3, 4};
__device__ __managed__ int Total;

#ifdef CONSTANT
// CONSTANT: the address of the __managed__ variable 'Total' is not a constant, so it cannot initialise 'Alias'
int *Alias = &Total;
#endif

__global__ void add(int Count) {
  for (int I = 0; I < Count; ++I)
    // CHECK: out-of-bounds READ of size 4 in global memory
    // CHECK: 'Table'
    Total += Table[I];
}

__global__ void twice(int *Value) { *Value *= 2; }

static void shareCase(bool Bug) {
  EXPECT(Table[3] == 4);
  Table[0] = 11;
  add<<<1, 1>>>(Bug ? 5 : 4);
  twice<<<1, 1>>>(&Total);
  waitForKernels();
  EXPECT(Total == 40);
  int Copy = 0;
  EXPECT_OK(cudaMemcpyFromSymbol(&Copy, Total, sizeof Copy));
  EXPECT(Copy == 40);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"share", shareCase}});
}
