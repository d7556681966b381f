// An atomic on a word races only on the bytes that it changes.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t library 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t add 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t write 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t half 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t zero 2>&1 | FileCheck %s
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

__global__ void countDown(unsigned *Words) {
  auto *Bytes = reinterpret_cast<char *>(Words);
  const int Word = threadIdx.x / 64;
  if (threadIdx.x == 40)
    Bytes[1] = 5;
  atomicSub(Words, 1);
  for (unsigned Old = Words[Word], Assumed = ~Old; Old != Assumed;) {
    Assumed = Old;
    Old = atomicCAS(&Words[Word], Assumed, Assumed + (1 << 16));
  }
}

static void downCase(bool) {
  const unsigned Start = 64;
  unsigned *Word = upload(&Start, 1);
  countDown<<<1, 64>>>(Word);
  EXPECT(result(Word) == 0x400500);
}

// An addition of 0 is how older code reads a word atomically.
__global__ void readByAdding(int *Flag, int *Out, bool Bug) {
  if (Bug && threadIdx.x == 40)
    *Flag = 1;
  Out[threadIdx.x] = atomicAdd(Flag, 0);
}

static void zeroCase(bool Bug) {
  readByAdding<<<1, 64>>>(sequence(1), sequence(64), Bug);
}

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
                   {"down", downCase},
                   {"zero", zeroCase},
                   {"half", halfCase}});
}
