// Host AddressSanitizer works in the same program, with no options set.
//
// RUN: %clangxx_sanitized -fsanitize=address -O1 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: %run --exit=1 %t host 2>&1 | FileCheck %s --check-prefix=HOST

#include "../Inputs/Cases.h"

__global__ void reverse(int *Values) {
  __shared__ int Tile[8];
  // DEVICE: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  Tile[threadIdx.x] = Values[threadIdx.x];
  __syncthreads();
  Values[threadIdx.x] = Tile[blockDim.x - 1 - threadIdx.x];
}

static void deviceCase(bool Bug) {
  int *Values = sequence(4);
  reverse<<<1, Bug ? 5 : 4>>>(Values);
  EXPECT(result(Values) == 3);
}

static void hostCase(bool Bug) {
  volatile int *Values = new int[4]();
  // HOST: ERROR: AddressSanitizer: heap-buffer-overflow
  EXPECT(Values[Bug ? 4 : 3] == 0);
  delete[] Values;
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"device", deviceCase}, {"host", hostCase}});
}
