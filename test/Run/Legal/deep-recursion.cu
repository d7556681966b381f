// A recursion that nearly fills the default stack still fits, though checks
// make its frames larger.
//
// BUILDS: -O2, -O2 -fgpu-rdc
// RUN: %if gpu %{ %clangxx_plain %build_flags %s -o %t.plain %}
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %if gpu %{ %run --silent %t.plain %}
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

__device__ __noinline__ void descend(int *Levels, int Depth) {
  if (Depth > 0)
    descend(Levels, Depth - 1);
  Levels[Depth + 1] = Levels[Depth] + 2;
}

__global__ void start(int *Levels, int Depth) { descend(Levels, Depth); }

int main() {
  constexpr int Depth = 22;
  int *Levels = sequence(Depth + 2);
  start<<<1, 1>>>(Levels, Depth);
  EXPECT(result(Levels + Depth + 1) == 2 * (Depth + 1));
}
