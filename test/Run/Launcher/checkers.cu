// The other three checkers work under `cudasan run` too.
//
// REQUIRES: nvcc
// RUN: %nvcc_plain -O2 -lineinfo %s -o %t
// RUN: %run --silent %cudasan_run -fsanitize=cuda %t
// RUN: %run --exit=1 %cudasan_run -fsanitize=cuda-race %t race 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %run --exit=1 %cudasan_run -fsanitize=cuda-init %t init 2>&1 | FileCheck %s --check-prefix=INIT
// RUN: %run --exit=1 %cudasan_run -fsanitize=cuda-sync %t sync 2>&1 | FileCheck %s --check-prefix=SYNC
// RUN: %run --silent %cudasan_run %t init

#include "../Inputs/Cases.h"

__global__ void rotate(int *Values, bool Waits) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = Values[threadIdx.x];
  if (Waits)
    __syncthreads();
  // RACE: ERROR: CudaSanitizer: race
  // RACE: checkers.cu:[[@LINE+1]]
  Values[threadIdx.x] = Tile[(threadIdx.x + 32) % 64];
}

static void raceCase(bool Bug) { rotate<<<1, 64>>>(sequence(64), !Bug); }

struct alignas(8) Padded {
  int Number;
  char Letter;
};

/// Copying what is unset, such as padding, is no use of it.
__global__ void copy(Padded *To, const Padded *From) { *To = *From; }
__global__ void set(Padded *Item) { Item->Number = 3; }
__global__ void twice(int *Out, const Padded *In) {
  // INIT: ERROR: CudaSanitizer: uninitialized
  // INIT: checkers.cu:[[@LINE+1]]
  *Out = 2 * In->Number;
}

static void initCase(bool Bug) {
  Padded *Items = unwritten<Padded>(2);
  if (!Bug)
    set<<<1, 1>>>(Items);
  copy<<<1, 1>>>(Items + 1, Items);
  twice<<<1, 1>>>(sequence(1), Items + 1);
}

__global__ void exchange(int *Values, unsigned Mask) {
  // SYNC: ERROR: CudaSanitizer: {{.*}}mask
  // SYNC: checkers.cu:[[@LINE+1]]
  Values[threadIdx.x] = __shfl_sync(Mask, Values[threadIdx.x], 1);
}

static void syncCase(bool Bug) { exchange<<<1, 2>>>(sequence(2), Bug ? 2 : 3); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"race", raceCase}, {"init", initCase}, {"sync", syncCase}});
}
