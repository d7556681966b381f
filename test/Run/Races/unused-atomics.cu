// An atomic whose result is unused reads no flag, and so excuses nothing. That
// holds at -O0, where a function returns the result, and beside cuda-init, which
// looks at it.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t clear 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race WRITE
// CHECK: atomically updated it
// CHECK: atomicAdd
// CHECK-NOT: {{[$]}}unused

#include "../Inputs/Flags.h"

// Block 1 clears the total after block 0 has added to it.
__global__ void clear(int *Totals, unsigned Cleared) {
  atomicAdd(&Totals[blockIdx.x], 1);
  if (blockIdx.x == 0)
    return;
  for (const long long Start = clock64(); clock64() - Start < 200000000;)
    ;
  Totals[Cleared] = 0;
}

static void clearCase(bool Bug) {
  int *Totals = zeros(2);
  clear<<<2, 1>>>(Totals, !Bug);
  EXPECT(Bug || result(Totals) == 1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"clear", clearCase}});
}
