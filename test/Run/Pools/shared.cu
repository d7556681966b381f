// Blocks that device code carves out of dynamic shared memory have own bounds.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t neighbour 2>&1 | FileCheck %s --check-prefix=NEIGHBOUR
// RUN: %run --exit=1 %t dead 2>&1 | FileCheck %s --check-prefix=DEAD
// RUN: %run --exit=1 %t short 2>&1 | FileCheck %s --check-prefix=SHORT

#include "../Inputs/Cases.h"

#include <cudasan/cudasan.h>

__device__ __noinline__ void fill(int *To, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = I;
}

__global__ void carve(int *Out, int Count, bool EndsEarly) {
  extern __shared__ int Space[];
  // NEIGHBOUR: out-of-bounds WRITE of size 4 in shared memory
  // NEIGHBOUR: 0 bytes after the 32-byte block
  // NEIGHBOUR: allocated by cudasan::mark_live at:
  // NEIGHBOUR-NEXT: .cu:[[@LINE+1]]:
  int *Keys = cudasan::mark_live(Space + 0, 8 * sizeof(int));
  int *Values = cudasan::mark_live(Space + 8, 8 * sizeof(int));
  fill(Keys, Count);
  fill(Values, 8);
  if (EndsEarly)
    cudasan::mark_dead(Keys, 8 * sizeof(int));
  // DEAD: use-after-free READ of size 4 in shared memory
  // DEAD: #0 carve({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = Keys[7] + Values[1];
}

static void neighbourCase(bool Bug) {
  int *Out = sequence(1);
  carve<<<1, 1, 64>>>(Out, Bug ? 9 : 8, false);
  EXPECT(result(Out) == 8);
}

static void deadCase(bool Bug) { carve<<<1, 1, 64>>>(sequence(1), 8, Bug); }

static void shortCase(bool Bug) {
  // SHORT: 0 bytes after the 60-byte dynamic shared memory 'Space'
  carve<<<1, 1, Bug ? 60 : 64>>>(sequence(1), 8, false);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"neighbour", neighbourCase}, {"dead", deadCase}, {"short", shortCase}});
}
