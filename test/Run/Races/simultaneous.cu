// Of two writes at one instant, exactly one reports the other. Code for sm_75
// has no 16-byte atomics, and newer GPUs run its PTX.
//
// UNSUPPORTED: sm_70
// BUILDS: -O0, -O2, -O2 --no-offload-arch=all --offload-arch=sm_75
// RUN: %clangxx_sanitized -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t blocks 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t lanes 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race WRITE of size 4 in global memory
// CHECK: failed 65536 times

#include "../Inputs/Cases.h"

constexpr int Pairs = 1 << 16;

__global__ void writeInPairs(int *Words, bool Disagree) {
  const int Me = blockIdx.x * blockDim.x + threadIdx.x;
  Words[Me / 2] = Disagree ? Me : Me / 2;
}

template <int Threads> static void pairsCase(bool Bug) {
  writeInPairs<<<2 * Pairs / Threads, Threads>>>(unwritten<int>(Pairs), Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"blocks", pairsCase<1>}, {"lanes", pairsCase<32>}});
}
