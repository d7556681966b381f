// Blocks that host code marks live and dead are objects of their own.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run --exit=1 %t underflow 2>&1 | FileCheck %s --check-prefix=UNDERFLOW
// RUN: %run --exit=1 %t odd 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: %run --exit=1 %t dead 2>&1 | FileCheck %s --check-prefix=DEAD
// RUN: %run --exit=1 %t queued 2>&1 | FileCheck %s --check-prefix=QUEUED
// RUN: %run --exit=1 %t caching 2>&1 | FileCheck %s --check-prefix=CACHING
// RUN: %run --exit=1 %t ordered 2>&1 | FileCheck %s --check-prefix=ORDERED
// RUN: %run --exit=1 %t slab 2>&1 | FileCheck %s --check-prefix=SLAB
// RUN: %run --exit=1 %t copies 2>&1 | FileCheck %s --check-prefix=COPIES
// RUN: env CUDASAN_OPTIONS=strict_origins=1 %run --exit=1 %t neighbour 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEIGHBOUR
// RUN: %run %t large 2>&1 | FileCheck %s --check-prefix=LARGE

#include "../Ranges/Inputs/Refused.h"
#include "Inputs/Kernels.h"

#include <cudasan/cudasan.h>
#include <thread>

using cudasan::mark_dead;
using cudasan::mark_live;

constexpr size_t SlabBytes = 4096;

static int *newPool() {
  int *Slab = sequence(SlabBytes / sizeof(int));
  mark_dead(Slab, SlabBytes);
  return Slab;
}

static void overflowCase(bool Bug) {
  // OVERFLOW: out-of-bounds WRITE of size 4 in global memory
  // OVERFLOW: 0 bytes after the 40-byte pool block that argument 'Out' points
  // OVERFLOW-NEXT: allocated by cudasan::mark_live at:
  // OVERFLOW-NEXT: #0 overflowCase(bool) {{.*}}marks.cu:[[@LINE+1]]
  int *Block = mark_live(newPool() + 3, 40);
  fill<<<1, 10 + Bug>>>(Block);
  EXPECT(result(Block + 9) == 7);
}

static void underflowCase(bool Bug) {
  // UNDERFLOW: 4 bytes before the 40-byte pool block
  int *Block = mark_live(newPool() + 100, 40);
  fill<<<1, 1>>>(Block, -Bug);
  EXPECT(result(Block) == 7);
}

__global__ void fillBytes(char **Table) { Table[0][threadIdx.x] = 7; }

static void oddCase(bool Bug) {
  // ODD: out-of-bounds WRITE of size 1
  // ODD: 0 bytes after the 3-byte pool block
  char *Block = mark_live(reinterpret_cast<char *>(newPool()) + 5, 3);
  fillBytes<<<1, 3 + Bug>>>(upload(&Block, 1));
  EXPECT(result(Block + 2) == 7);
}

static void deadCase(bool Bug) {
  // DEAD: use-after-free WRITE of size 4 in global memory
  // DEAD: 8 bytes inside the 40-byte pool block
  // DEAD-NEXT: freed by cudasan::mark_dead at:
  // DEAD-NEXT: #0 deadCase(bool) {{.*}}marks.cu:[[@LINE+3]]
  // DEAD: allocated by cudasan::mark_live at:
  int *Block = mark_live(newPool(), 40);
  mark_dead(Block, 40);
  if (!Bug)
    mark_live(Block, 12);
  fill<<<1, 1>>>(Block, 2);
  EXPECT(result(Block + 2) == 7);
}

/// Holds a stream's work back until it goes out of scope.
class Gate {
public:
  explicit Gate(cudaStream_t Stream) : IsOpen(new int(0)) {
    EXPECT_OK(cudaLaunchHostFunc(Stream, pass, IsOpen));
  }
  ~Gate() { __atomic_store_n(IsOpen, 1, __ATOMIC_RELEASE); }

private:
  static void pass(void *IsOpen) {
    while (!__atomic_load_n(static_cast<int *>(IsOpen), __ATOMIC_ACQUIRE))
      ;
    delete static_cast<int *>(IsOpen);
  }
  int *IsOpen;
};

/// An allocator in stream order hands bytes out again while kernels are queued.
static void queuedCase(bool Bug) {
  // QUEUED: out-of-bounds WRITE of size 4
  // QUEUED: 0 bytes after the 16-byte pool block
  int *Slab = newPool();
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  // Loading the kernel would wait for the gate.
  fill<<<1, 1>>>(sequence(1));
  // Beside another stream's kernel, a release would not take effect.
  waitForKernels();
  {
    const Gate Closed(Stream);
    fill<<<1, 100, 0, Stream>>>(mark_live(Slab, 400));
    mark_dead(Slab, 400);
    fill<<<1, 4 + Bug, 0, Stream>>>(mark_live(Slab + 8, 16));
    mark_dead(Slab + 8, 16);
    fill<<<1, 182, 0, Stream>>>(mark_live(Slab + 20, 728));
  }
  EXPECT(result(Slab + 201) == 7);
}

/// A caching allocator rounds each allocation up, and keeps it when it is free.
static void cachingCase(bool Bug) {
  // CACHING: out-of-bounds WRITE of size 4
  // CACHING: 0 bytes after the 400-byte pool block
  int *Cached = newPool();
  fill<<<1, 1024>>>(mark_live(Cached, SlabBytes));
  mark_dead(Cached, SlabBytes);
  fill<<<1, 100 + Bug>>>(mark_live(Cached, 400));
  EXPECT(result(Cached + 99) == 7);
}

static void orderedCase(bool Bug) {
  // ORDERED: 0 bytes after the 40-byte pool block
  int *Slab;
  EXPECT_OK(cudaMallocAsync(&Slab, SlabBytes, nullptr));
  fill<<<1, 1024>>>(Slab);
  mark_dead(Slab, SlabBytes);
  fill<<<1, 10 + Bug>>>(mark_live(Slab + 16, 40));
  EXPECT(result(Slab + 25) == 7);
  fill<<<1, 10>>>(Slab + 16);
  EXPECT_OK(cudaFreeAsync(Slab, nullptr));
}

static void slabCase(bool Bug) {
  // SLAB: use-after-free WRITE of size 4
  // SLAB: 16 bytes inside the 4096-byte allocation
  // SLAB-NEXT: freed by cudaFree at:
  int *Slab = newPool(), *Block = mark_live(Slab + 4, 40);
  fill<<<1, 1>>>(Block);
  EXPECT_OK(cudaFree(Slab));
  if (Bug)
    fill<<<1, 1>>>(Block);
}

static void copiesCase(bool Bug) {
  int *Slab = newPool(), *Block = mark_live(Slab + 4, 40), Host[1024];
  // COPIES: api-range WRITE of size 44
  // COPIES: 0 bytes after the 40-byte pool block
  REFUSED_IF(Bug, cudaMemset(Block, 0, 40 + 4 * Bug));
  // The allocator's own work: all of the slab, or all of its blocks.
  mark_live(Slab + 64, 8);
  EXPECT_OK(cudaMemset(Slab, 0, SlabBytes));
  EXPECT_OK(cudaMemcpy(Host, Slab, 66 * sizeof(int), cudaMemcpyDefault));
  // COPIES: use-after-free READ of size 4
  // COPIES: freed by cudasan::mark_dead at:
  mark_dead(Block, 40);
  REFUSED_IF(Bug, cudaMemcpy(Host, Block, 4 * Bug, cudaMemcpyDefault));
}

/// A pointer to a block's start may be the end of the block before, or the
/// base of the whole slab.
static void neighbourCase(bool) {
  // NEIGHBOUR: 0 bytes after the 40-byte pool block
  int *First = mark_live(newPool(), 40), *Second = mark_live(First + 10, 40);
  fill<<<1, 11>>>(First);
  fill<<<1, 10>>>(Second, -10);
  EXPECT(result(Second) == 7);
}

static void largeCase(bool Bug) {
  // LARGE: mark_live is given 4100 bytes at {{.*}} run past their allocation
  mark_live(newPool(), SlabBytes + 4 * Bug);
}

/// A graph goes on using blocks that were released during its capture.
static void capturedCase(bool) {
  int *Slab = newPool();
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Ready;
  EXPECT_OK(cudaStreamCreate(&Stream));
  EXPECT_OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  fill<<<1, 100, 0, Stream>>>(mark_live(Slab, 400));
  mark_dead(Slab, 400);
  fill<<<1, 2, 0, Stream>>>(mark_live(Slab + 4, 8));
  mark_dead(Slab + 4, 8);
  EXPECT_OK(cudaStreamEndCapture(Stream, &Graph));
  EXPECT_OK(cudaGraphInstantiate(&Ready, Graph, 0));
  EXPECT_OK(cudaGraphLaunch(Ready, Stream));
  EXPECT(result(mark_live(Slab, 400) + 99) == 7);
}

/// Only mark_dead forbids anything, and only in CUDA's memory.
static void unmarkedCase(bool) {
  int *Slab = mark_live(sequence(100), 40), Host[100] = {};
  fill<<<1, 100>>>(Slab);
  mark_dead(Host, sizeof Host);
  EXPECT_OK(cudaMemcpy(Host, Slab, sizeof Host, cudaMemcpyDefault));
  EXPECT(Host[99] == 7);
}

/// Threads with streams of their own recycle parts of one slab without a wait.
static void threadsCase(bool) {
  int *Slab = newPool();
  auto Recycle = [](int *Part) {
    for (int Round = 0; Round < 300; ++Round) {
      const int Count = 1 + Round * 37 % 200;
      int *Block = mark_live(Part + Round % 50, Count * sizeof(int));
      fill<<<1, Count, 0, cudaStreamPerThread>>>(Block);
      mark_dead(Block, Count * sizeof(int));
    }
    EXPECT_OK(cudaStreamSynchronize(cudaStreamPerThread));
  };
  std::thread Threads[4];
  for (int I = 0; I < 4; ++I)
    Threads[I] = std::thread(Recycle, Slab + 249 * I);
  for (std::thread &Each : Threads)
    Each.join();
  EXPECT(result(mark_live(Slab + 747, 4)) == 7);
}

static void resetCase(bool) {
  newPool();
  fill<<<1, 1>>>(sequence(1));
  EXPECT_OK(cudaDeviceReset());
  int *Fresh = sequence(1024);
  fill<<<1, 1024>>>(Fresh);
  EXPECT(result(Fresh + 1023) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"overflow", overflowCase},
                   {"underflow", underflowCase},
                   {"odd", oddCase},
                   {"dead", deadCase},
                   {"queued", queuedCase},
                   {"caching", cachingCase},
                   {"ordered", orderedCase},
                   {"slab", slabCase},
                   {"copies", copiesCase},
                   {"neighbour", neighbourCase},
                   {"large", largeCase},
                   {"captured", capturedCase},
                   {"unmarked", unmarkedCase},
                   {"threads", threadsCase},
                   {"reset", resetCase}});
}
