// With a million allocations, or on a full device, what worked still works and
// a planted bug is found.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --exit=1 %t million 2>&1 | FileCheck %s --check-prefix=MILLION
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=2048 %run --alone --exit=1 %t full 2>&1 | FileCheck %s --check-prefix=FULL

#include "../Inputs/Cases.h"

#include <vector>

constexpr size_t MiB = 1 << 20;

__host__ __device__ static int countOf(int Block) { return 1 + Block % 100; }

__global__ void markEnds(int **Blocks, int Bad) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  Blocks[I][countOf(I) - 1 + (I == Bad)] = I;
}

// MILLION: all is well so far
// MILLION-NEXT: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// MILLION-NEXT: by thread (777,0,0) of block (777,0,0)
// MILLION: is 0 bytes after the 312-byte allocation
// MILLION: allocated by cudaMalloc at:
static void millionCase(bool) {
  constexpr int Count = 1'000'000;
  std::vector<int *> Blocks(Count);
  for (int I = 0; I < Count; ++I)
    EXPECT_OK(cudaMalloc(&Blocks[I], countOf(I) * sizeof(int)));
  int **Table = upload(Blocks.data(), Count);
  markEnds<<<1000, 1000>>>(Table, -1);
  for (int I = 0; I < Count; I += 9973)
    EXPECT(result(Blocks[I] + countOf(I) - 1) == I);
  fputs("all is well so far\n", stderr);
  markEnds<<<1000, 1000>>>(Table, 777'777);
}

__global__ void store(char *Out, size_t I) { Out[I] = 'x'; }

/// Its frame is over the stack limit, so its launch needs device memory.
__global__ void storeFromFrame(char *Out, int I) {
  volatile char Frame[2048];
  Frame[I] = 'y';
  *Out = Frame[I];
}

static void expectUsable(char *Block, size_t Size) {
  // An attempt that failed inside the sanitizer is not the program's error.
  EXPECT_OK(cudaGetLastError());
  store<<<1, 1>>>(Block, Size - 1);
  EXPECT(result(Block + Size - 1) == 'x');
}

static void fillDevice() {
  for (size_t Size = 16384 * MiB; Size >= 256; Size /= 4) {
    char *Block = nullptr, *Last = nullptr;
    while (cudaMalloc(&Block, Size) == cudaSuccess)
      Last = Block;
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
    if (Last)
      expectUsable(Last, Size);
  }
}

/// Leaves no memory but what the quarantine holds.
static void freeOnFullDevice(std::vector<char *> &Spare, int Count) {
  fillDevice();
  for (; Count--; Spare.pop_back())
    EXPECT_OK(cudaFree(Spare.back()));
}

// FULL: all is well so far
// FULL-NEXT: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1
// FULL: is 0 bytes after the 209715200-byte allocation
static void fullCase(bool) {
  // Load the kernel while there is still room for it.
  expectUsable(sequence<char>(1), 1);
  std::vector<char *> Spare(26);
  for (char *&Block : Spare)
    EXPECT_OK(cudaMalloc(&Block, 64 * MiB));

  char *Large, *Ordered;
  freeOnFullDevice(Spare, 4);
  EXPECT_OK(cudaMalloc(&Large, 200 * MiB));
  expectUsable(Large, 200 * MiB);

  freeOnFullDevice(Spare, 4);
  for (int Round = 0; Round < 8; ++Round) {
    EXPECT_OK(cudaMallocAsync(&Ordered, 150 * MiB, nullptr));
    store<<<1, 1>>>(Ordered, 150 * MiB - 1);
    EXPECT_OK(cudaFreeAsync(Ordered, nullptr));
  }
  EXPECT_OK(cudaMalloc(&Ordered, 150 * MiB));

  freeOnFullDevice(Spare, 18);
  storeFromFrame<<<1, 1>>>(Large, 5);
  EXPECT(result(Large) == 'y');

  fillDevice();
  fputs("all is well so far\n", stderr);
  store<<<1, 1>>>(Large, 200 * MiB);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"million", millionCase}, {"full", fullCase}});
}
