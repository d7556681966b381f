// What cudaMemGetInfo promises can be had, in blocks of any size and under race
// checks, and a bug is still found on the full device.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 -DRACES %s -o %t.races
// RUN: %run --alone --silent %t
// RUN: %run --alone --exit=1 %t pages 2>&1 | FileCheck %s -DSIZE=2097152
// RUN: %run --alone --exit=1 %t halves 2>&1 | FileCheck %s -DSIZE=1048576
// RUN: env CUDASAN_OPTIONS=memory_budget_mb=64 %run --alone --exit=1 %t granules 2>&1 | FileCheck %s -DSIZE=512
// RUN: %run --alone --exit=1 %t.races promise 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: env CUDASAN_OPTIONS=memory_budget_mb=16 %run --alone --exit=1 %t.races shadow 2>&1 | FileCheck %s --check-prefix=RACE

#include "../Inputs/Cases.h"

#include <vector>

constexpr size_t MiB = 1 << 20;
/// A plain build cannot have the last few pages either.
constexpr size_t Slack = 32 * MiB;

static size_t freeMemory() {
  size_t Free = 0, Total = 0;
  EXPECT_OK(cudaMemGetInfo(&Free, &Total));
  return Free;
}

#ifdef RACES
// RACE-NOT: WARNING
// RACE: the correct launch has ended
// RACE: ERROR: CudaSanitizer: race
__global__ void mirror(int *Out, bool Bug) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = 0;
  __syncthreads();
  Tile[threadIdx.x] = threadIdx.x + 1;
  if (!Bug)
    __syncthreads();
  Out[threadIdx.x] = Tile[63 - threadIdx.x];
}

static void launchOnFullDevice(int *Out, bool Bug) {
  mirror<<<1, 64>>>(Out, false);
  EXPECT(result(Out) == 64);
  fputs("the correct launch has ended\n", stderr);
  mirror<<<1, 64>>>(Out, Bug);
}

// The race shadow is allocated at the first launch, after the promise.
static void promiseCase(bool Bug) {
  int *Out = sequence(64);
  const size_t Promised = freeMemory();
  mirror<<<1, 64>>>(Out, false);
  waitForKernels();
  EXPECT(freeMemory() + Slack >= Promised);
  unwritten<char>(Promised - Slack);
  launchOnFullDevice(Out, Bug);
}

// This allocation fits only without the race shadow, which comes back smaller.
static void shadowCase(bool Bug) {
  int *Out = sequence(64);
  mirror<<<1, 64>>>(Out, false);
  waitForKernels();
  unwritten<char>(freeMemory() + 256 * MiB);
  launchOnFullDevice(Out, Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"promise", promiseCase}, {"shadow", shadowCase}});
}
#else
// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1
// CHECK: is 0 bytes after the [[SIZE]]-byte allocation
__global__ void setLast(char *Block, size_t Size) { Block[Size - 1] = 7; }

/// Padding would double what each of these sizes takes. One large block takes
/// all but \p Room, to save time.
template <size_t Size, size_t Room> static void fillCase(bool Bug) {
  setLast<<<1, 1>>>(unwritten<char>(1), 1);
  waitForKernels();
  char *Ballast = unwritten<char>(freeMemory() - Room);
  std::vector<char *> Blocks((freeMemory() - Slack) / Size);
  EXPECT(Blocks.size() > Room / 2 / Size);
  for (char *&Block : Blocks)
    Block = unwritten<char>(Size);

  // The first block has padding. The budget ran out before the last.
  setLast<<<1, 1>>>(Blocks.front(), Size + Bug);
  setLast<<<1, 1>>>(Blocks.back(), Size);
  EXPECT(result(Blocks.back() + Size - 1) == 7);
  for (char *Block : Blocks)
    EXPECT_OK(cudaFree(Block));
  EXPECT_OK(cudaFree(Ballast));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"pages", fillCase<2 * MiB, 4096 * MiB>},
                   {"halves", fillCase<MiB, 4096 * MiB>},
                   {"granules", fillCase<512, 128 * MiB>}});
}
#endif
