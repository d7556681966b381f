// __device__ and __constant__ variables and by-value parameters have bounds.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: %run --exit=1 %t add 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: %run --exit=1 %t constant 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: %run --exit=1 %t parameter 2>&1 | FileCheck %s --check-prefix=PARAMETER

#include "../Inputs/Cases.h"

__device__ int Counters[6], Neighbour[64];
__constant__ int Weights[3] = {10, 20, 30};

__global__ void setCounter(int *Out, int I) {
  // DEVICE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // DEVICE: #0 setCounter({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Counters[I] = 7;
  *Out = Counters[5] + Neighbour[I];
}

static void deviceCase(bool Bug) {
  int *Out = sequence(1);
  // DEVICE: subscript 1 of 'Counters' is 6, outside 0:5
  setCounter<<<1, 1>>>(Out, Bug ? 6 : 5);
  EXPECT(result(Out) == 7);
}

__global__ void bump(int I) { atomicAdd(&Counters[I], 1); }

static void addCase(bool Bug) {
  // ADD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // ADD: subscript 1 of 'Counters' is -1, outside 0:5
  bump<<<1, 8>>>(Bug ? -1 : 0);
  waitForKernels();
  int First;
  EXPECT_OK(cudaMemcpyFromSymbol(&First, Counters, sizeof First));
  EXPECT(First == 8);
}

__global__ void weigh(int *Out, int I) {
  // CONSTANT: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in constant memory
  // CONSTANT: #0 weigh({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = Weights[I];
}

static void constantCase(bool Bug) {
  int *Out = sequence(1);
  // CONSTANT: subscript 1 of 'Weights' is 3, outside 0:2
  weigh<<<1, 1>>>(Out, Bug ? 3 : 2);
  EXPECT(result(Out) == 30);
}

struct Shape {
  int Extents[4];
};

__global__ void extent(Shape Box, int *Out, int I) {
  // PARAMETER: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in parameter memory
  // PARAMETER: #0 extent({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = Box.Extents[I];
}

static void parameterCase(bool Bug) {
  int *Out = sequence(1);
  // PARAMETER: subscript 1 of 'Box.{{.*}}' is
  extent<<<1, 1>>>({{2, 3, 5, 7}}, Out, Bug ? 4 : 3);
  EXPECT(result(Out) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"device", deviceCase},
                   {"add", addCase},
                   {"constant", constantCase},
                   {"parameter", parameterCase}});
}
