// Half the shadow remembers a write to every word of a twelfth of its size.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=race_shadow_mb=24 %run --exit=1 %t 2>&1 | FileCheck %s
// CHECK: failed 262144 times

#include "../Inputs/Cases.h"

#include <cstdint>

constexpr int Bytes = 1 << 20, Words = Bytes / sizeof(int), Threads = 256;

__global__ void writeTwice(int *Out) {
  const int Me = blockIdx.x * blockDim.x + threadIdx.x;
  Out[Me % Words] = Me / Words;
}

int main() {
  // Stretches of this size each have their own order in the shadow.
  char *Room = unwritten<char>(2 * Bytes);
  Room += -reinterpret_cast<uintptr_t>(Room) % Bytes;
  writeTwice<<<2 * Words / Threads, Threads>>>(reinterpret_cast<int *>(Room));
  waitForKernels();
}
