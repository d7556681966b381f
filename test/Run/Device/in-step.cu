// Lanes meet again after branches, calls and loops, as they do on a GPU in
// practice. CUDA does not promise that, so only the CPU device is held to it.
//
// REQUIRES: cpu
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

__device__ __noinline__ void addUpperHalf(volatile int *Values, int Lane);

static void afterBranches() {
  int *Odd = zeros(32);
  expectEach(
      {1, 32},
      [=] __device__(int I) {
        if (I % 2)
          Odd[I] = __activemask();
        return __activemask();
      },
      [](int) { return AllLanes; });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        __shared__ volatile int Values[32];
        Values[I] = 1;
        if (I < 16)
          addUpperHalf(Values, I);
        return Values[0];
      },
      [](int) { return 2; });
}

__device__ void addUpperHalf(volatile int *Values, int Lane) {
  Values[Lane] += Values[Lane + 16];
}

static void inLoops() {
  expectEach(
      {1, 32},
      [] __device__(int I) {
        __shared__ volatile int Sorted[32];
        Sorted[I] = 31 - I;
        for (int Phase = 0; Phase < 32; ++Phase)
          if (I % 2 == Phase % 2 && I < 31) {
            int Left = Sorted[I], Right = Sorted[I + 1];
            Sorted[I] = min(Left, Right);
            Sorted[I + 1] = max(Left, Right);
          }
        return Sorted[I];
      },
      [](int I) { return I; });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        __shared__ volatile int Count;
        Count = 0;
        for (int Step = 0; I == 5 && Step < 5000; ++Step)
          Count += 1;
        return Count;
      },
      [](int) { return 5000; });
}

// The lane that is behind waits for one that is ahead.
static void notForEver() {
  expectEach(
      {1, 32},
      [] __device__(int I) {
        __shared__ volatile int Flag;
        Flag = 0;
        while (I == 0 && !Flag) {
        }
        Flag = 7;
        return Flag;
      },
      [](int) { return 7; });
}

int main() {
  afterBranches();
  inLoops();
  notForEver();
}
