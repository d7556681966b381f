// A pointer passed as `buffer - first` may equal the start of another allocation.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --silent %t
// RUN: %run --exit=1 %t index 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t past 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE

#include "../Inputs/Streams.h"

#include <algorithm>
#include <cstdint>
#include <vector>

constexpr long Count = 1024;

__global__ void store(int *Biased, long First) { Biased[First] = -1; }
__global__ void storeThrough(int *const *Biased, long First) {
  (*Biased)[First] = -1;
}

/// The higher of two new allocations, and the distance down to the lower.
struct Buffers {
  explicit Buffers(bool InOrder = false) {
    int *Both[2];
    for (int *&Each : Both)
      EXPECT_OK(InOrder ? cudaMallocAsync(&Each, Count * sizeof(int), nullptr)
                        : cudaMalloc(&Each, Count * sizeof(int)));
    Low = std::min(Both[0], Both[1]);
    High = std::max(Both[0], Both[1]);
    // The compiler must not see that High - First is Low.
    static volatile long Hidden;
    Hidden = High - Low;
    First = Hidden;
  }
  int *Low, *High;
  long First;
};

__attribute__((noinline)) static int *bias(int *Buffer, long First) {
  return Buffer - First;
}

// The same launch is an overflow if its pointer was not made from High.
static void indexCase(bool Bug) {
  const Buffers B;
  store<<<1, 1>>>(Bug ? B.Low : bias(B.High, B.First), B.First);
  EXPECT(result(B.High) == -1);
}

static void pastCase(bool Bug) {
  const Buffers B(/*InOrder=*/true);
  store<<<1, 1>>>(B.High - B.First, B.First + Count - !Bug);
  EXPECT(result(B.High + Count - 1) == -1);
}

static void memoryCase(bool) {
  const Buffers B;
  int *Biased = B.High - B.First;
  storeThrough<<<1, 1>>>(upload(&Biased, 1), B.First);
  EXPECT(result(B.High) == -1);
}

// The optimiser would turn this loop into arithmetic on vectors of pointers.
__attribute__((noinline)) static void biasAll(int **Table, long Size,
                                              long First) {
  for (long I = 0; I < Size; ++I)
    Table[I] -= First * I;
}

static void tableCase(bool) {
  const Buffers B;
  std::vector<int *> Table(B.First % 2 + 64, B.High);
  biasAll(Table.data(), Table.size(), B.First);
  store<<<1, 1>>>(Table[1], B.First);
  EXPECT(result(B.High) == -1);
}

__global__ void storeAt(uintptr_t Base, long First) {
  reinterpret_cast<int *>(Base)[First] = -1;
}

static void integerCase(bool) {
  const Buffers B;
  storeAt<<<1, 1>>>(reinterpret_cast<uintptr_t>(B.High) - B.First * sizeof(int),
                    B.First);
  EXPECT(result(B.High) == -1);
}

static void upwardCase(bool) {
  const Buffers B;
  static volatile long First;
  First = -B.First;
  store<<<1, 1>>>(B.Low - First, First);
  EXPECT(result(B.Low) == -1);
}

static void graphCase(bool) {
  const Buffers B;
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  EXPECT_OK(cudaGraphLaunch(
      capture(Stream,
              [&] { store<<<1, 1, 0, Stream>>>(B.High - B.First, B.First); }),
      Stream));
  EXPECT(result(B.High) == -1);
}

// As if another compiler had built it.
__attribute__((noinline, disable_sanitizer_instrumentation)) static int *
biasUnseen(int *Buffer, long First) {
  return Buffer - First;
}

__global__ void storeChunk(int *Biased, long First) { Biased[First] = First; }

static void chunksCase(bool) {
  const Buffers B;
  for (long First = 0; First <= B.First;
       First += B.First > 1 << 16 ? B.First / 4 : 4)
    storeChunk<<<1, 1>>>(biasUnseen(B.High, First), First);
  EXPECT(result(B.High) == B.First);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"index", indexCase},
                   {"past", pastCase},
                   {"memory", memoryCase},
                   {"table", tableCase},
                   {"integer", integerCase},
                   {"upward", upwardCase},
                   {"graph", graphCase},
                   {"chunks", chunksCase}});
}
