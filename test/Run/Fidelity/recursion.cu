// A recursion that fits the program's own stack limit in a plain build fits in a
// checked one, within one file or across two.
//
// REQUIRES: gpu
// BUILDS: -fsanitize=cuda-memory -O0, -fsanitize=cuda-memory -O2, -fsanitize=cuda -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t.one -DMAIN -DOTHER
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.main.o -DMAIN
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc -c %s -o %t.other.o -DOTHER
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc %t.main.o %t.other.o -o %t.two
// RUN: %clangxx_plain -O2 %s -o %t.plain -DMAIN -DOTHER
// RUN: %run --alone --silent %t.plain
// RUN: %run --alone --silent %t.one
// RUN: %run --alone --silent %t.two

#include "../Inputs/Cases.h"

__device__ int even(const int *Values, int Depth);
__device__ int odd(const int *Values, int Depth);

#ifdef OTHER
__device__ __noinline__ int odd(const int *Values, int Depth) {
  return Depth ? even(Values, Depth - 1) % 1000 + Values[Depth] : 0;
}
#endif

#ifdef MAIN
__device__ __noinline__ int even(const int *Values, int Depth) {
  return Depth ? odd(Values, Depth - 1) % 1000 + Values[Depth] : 0;
}

__global__ void start(const int *Values, int Depth, int *Out) {
  *Out = even(Values, Depth);
}

int main() {
#ifdef __OPTIMIZE__
  constexpr int Depth = 200;
#else
  constexpr int Depth = 60;
#endif
  EXPECT_OK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  int *Values = sequence(Depth + 1), *Out = sequence(1);
  start<<<1, 1>>>(Values, Depth, Out);
  EXPECT(result(Out) % 1000 == Depth * (Depth + 1) / 2 % 1000);
}
#endif
