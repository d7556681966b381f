// Pointers outside their object are legal as long as the accesses are inside.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t biased 2>&1 | FileCheck %s --check-prefix=BIASED
// RUN: %run --exit=1 %t ghost 2>&1 | FileCheck %s --check-prefix=GHOST
// RUN: %run --exit=1 %t end 2>&1 | FileCheck %s --check-prefix=END
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t integer 2>&1 | FileCheck %s --check-prefix=INTEGER

#include "../Inputs/Cases.h"

#include <cstdint>

__global__ void store(int *Origin, int I) { Origin[I] = -1; }

// Allocations on both sides give a stray pointer somewhere to land.
static int *amongNeighbours(size_t Count) {
  sequence(Count);
  int *Middle = sequence(Count);
  sequence(Count);
  return Middle;
}

static void biasedCase(bool Bug) {
  int *Data = amongNeighbours(100);
  store<<<1, 1>>>(Data - 1, 1);
  // BIASED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // BIASED: is 0 bytes after the 400-byte allocation
  store<<<1, 1>>>(Data - 1, Bug ? 101 : 100);
  EXPECT(result(Data) == -1 && result(Data + 99) == -1);
}

// A one-based matrix, whose origin may lie in the data of its neighbour.
static void ghostCase(bool Bug) {
  const int Rows = 500, Columns = 4;
  int *Data = amongNeighbours(Rows * Columns);
  int *Origin = Data - (1 + Rows);
  store<<<1, 1>>>(Origin, 1 + Rows);
  // GHOST: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  store<<<1, 1>>>(Origin, (Bug ? Rows + 1 : Rows) + Rows * Columns);
  EXPECT(result(Data) == -1 && result(Data + Rows * Columns - 1) == -1);
}

// 512 bytes: without padding, the end would be the next allocation's base.
static void endCase(bool Bug) {
  int *Data = amongNeighbours(128);
  store<<<1, 1>>>(Data + 128, -128);
  // END: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // END: is 0 bytes after the 512-byte allocation
  store<<<1, 1>>>(Data + 128, Bug ? 0 : -1);
  EXPECT(result(Data) == -1 && result(Data + 127) == -1);
}

static void interiorCase(bool Bug) {
  int *Data = amongNeighbours(100);
  store<<<1, 1>>>(Data + 50, -50);
  // INTERIOR: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // INTERIOR: is 0 bytes after the 400-byte allocation
  store<<<1, 1>>>(Data + 50, Bug ? 50 : 49);
  EXPECT(result(Data) == -1 && result(Data + 99) == -1);
}

__global__ void storeRelative(int *Anchor, uintptr_t Distance) {
  *reinterpret_cast<int *>(reinterpret_cast<uintptr_t>(Anchor) + Distance) = -1;
}

// Integer arithmetic may lead from one allocation to another.
static void integerCase(bool Bug) {
  int *Anchor = sequence(4), *Data = sequence(10);
  uintptr_t Distance = reinterpret_cast<uintptr_t>(Data + (Bug ? 10 : 9)) -
                       reinterpret_cast<uintptr_t>(Anchor);
  // INTEGER: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // INTEGER: is 0 bytes after the 40-byte allocation
  storeRelative<<<1, 1>>>(Anchor, Distance);
  EXPECT(result(Data + 9) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"biased", biasedCase},
                   {"ghost", ghostCase},
                   {"end", endCase},
                   {"interior", interiorCase},
                   {"integer", integerCase}});
}
