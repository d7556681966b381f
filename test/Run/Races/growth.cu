// The race shadow grows with the program's data, which a kernel may find through
// a pointer in memory.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t far 2>&1 | FileCheck %s --implicit-check-not=WARNING
// CHECK: race WRITE of size 4 in global memory

#include "../Inputs/Cases.h"

// The first shadow covers 32 MiB.
constexpr int Words = 12 << 20, Stride = 32, Threads = 256;

__global__ void fill(int **Table, bool Bug) {
  const int Word = (blockIdx.x * Threads + threadIdx.x) * Stride;
  (*Table)[Bug && Word + Stride == Words ? 1 << 20 : Word] = Word;
}

static void farCase(bool Bug) {
  int *Data = unwritten<int>(Words);
  fill<<<Words / Stride / Threads, Threads>>>(upload(&Data, 1), Bug);
  EXPECT(result(Data + Stride) == Stride);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"far", farCase}});
}
