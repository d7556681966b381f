// An atomic on a word races only on the bytes that it changes.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t library 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t add 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t write 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t half 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

#include <cuda/atomic>

struct alignas(4) Slot {
  unsigned short Key, Count;
};

static Slot *newSlot() {
  const Slot Empty = {9, 0};
  return upload(&Empty, 1);
}

// libcu++ swaps the whole word.
__global__ void countByLibrary(Slot *S, int *Out, bool Bug) {
  cuda::atomic_ref<unsigned short, cuda::thread_scope_device>(S->Count)
      .fetch_add(1, cuda::memory_order_relaxed);
  Out[threadIdx.x] = Bug ? S->Count : S->Key;
}

__global__ void countByAdding(Slot *S, int *Out, bool Bug) {
  atomicAdd(reinterpret_cast<unsigned *>(S), 1 << 16);
  Out[threadIdx.x] = Bug ? S->Count : S->Key;
}

template <void Kernel(Slot *, int *, bool)> void countCase(bool Bug) {
  Slot *S = newSlot();
  Kernel<<<1, 64>>>(S, sequence(64), Bug);
  EXPECT(result(S).Count == 64);
}

__global__ void flagBesideWrite(Slot *S, bool Bug) {
  atomicOr(reinterpret_cast<unsigned *>(S), 1 << 16);
  if (threadIdx.x == 40)
    (Bug ? S->Count : S->Key) = 5;
}

static void writeCase(bool Bug) { flagBesideWrite<<<1, 64>>>(newSlot(), Bug); }

// The same for half of a 64-bit word.
__global__ void countInHalf(unsigned long long *Word, int *Out, bool Bug) {
  atomicAdd(Word, 1ULL << 32);
  Out[threadIdx.x] = reinterpret_cast<int *>(Word)[Bug];
}

static void halfCase(bool Bug) {
  countInHalf<<<1, 64>>>(sequence<unsigned long long>(1), sequence(64), Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"library", countCase<countByLibrary>},
                   {"add", countCase<countByAdding>},
                   {"write", writeCase},
                   {"half", halfCase}});
}
