// The stack and the heap grow for the checks unseen: the limits read back as
// they were set, and a loaded kernel's first launch waits for no other kernel.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %clangxx_plain -O2 %s -o %t.plain -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --alone --silent %t.plain
// RUN: %run --alone --silent %t
// RUN: %run --alone --exit=1 %t recursion 2>&1 | FileCheck %s --check-prefix=RECURSION
// RUN: %run --alone --exit=1 %t set 2>&1 | FileCheck %s --check-prefix=RECURSION
// RUN: %run --alone --exit=1 %t heap 2>&1 | FileCheck %s --check-prefix=HEAP

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

// RECURSION: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// RECURSION: is 0 bytes after the 16-byte allocation
__device__ __noinline__ void countUp(int *Levels, int Depth) {
  if (Depth > 1)
    countUp(Levels, Depth - 1);
  Levels[Depth] = Levels[Depth - 1] + 10;
}
__global__ void recurse(int *Levels, int Depth) { countUp(Levels, Depth); }

// HEAP: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// HEAP: is 0 bytes after the 12-byte
__global__ void useHeap(int *Out, int Index) {
  auto *Block = static_cast<volatile int *>(malloc(3 * sizeof(int)));
  Block[Index] = 7;
  *Out = Block[Index];
  free(const_cast<int *>(Block));
}

/// Gives up after about five seconds.
__global__ void awaitHost(volatile int *Flag, int *Seen) {
  for (int I = 0; I < 50000 && !*Flag; ++I)
    __nanosleep(100000);
  *Seen = *Flag;
}

/// Fails if \p Launch returns only when the waiting kernel has given up.
template <class Body> static void launchBesideWaiter(Body Launch) {
  int *Words;
  EXPECT_OK(cudaMallocHost(&Words, 2 * sizeof(int)));
  Words[0] = Words[1] = 0;
  cudaStream_t Waiting = newStream(), Working = newStream();
  load(awaitHost);
  waitForKernels();
  awaitHost<<<1, 1, 0, Waiting>>>(Words, Words + 1);
  Launch(Working);
  *static_cast<volatile int *>(Words) = 1;
  waitForKernels();
  EXPECT(Words[1] == 1);
}

static size_t limit(cudaLimit Which) {
  size_t OfRuntime = 0, OfDriver = 0;
  EXPECT_OK(cudaDeviceGetLimit(&OfRuntime, Which));
  EXPECT_DONE(cuCtxGetLimit(&OfDriver, static_cast<CUlimit>(Which)));
  EXPECT(OfRuntime == OfDriver);
  return OfRuntime;
}

static void recursionCase(bool Bug) {
  int *Levels = sequence(4);
  const size_t Before = limit(cudaLimitStackSize);
  load(recurse);
  launchBesideWaiter([&](cudaStream_t Stream) {
    recurse<<<1, 1, 0, Stream>>>(Levels, 3 + Bug);
  });
  EXPECT(result(Levels + 3) == 30);
  EXPECT(limit(cudaLimitStackSize) == Before);
}

static void setCase(bool Bug) {
  int *Levels = sequence(4);
  load(recurse);
  load(useHeap);
  EXPECT_OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  EXPECT_DONE(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 << 20));
  // A program that adds to what it reads must not add to our share.
  EXPECT_OK(
      cudaDeviceSetLimit(cudaLimitStackSize, limit(cudaLimitStackSize) + 1024));
  launchBesideWaiter([&](cudaStream_t Stream) {
    recurse<<<1, 1, 0, Stream>>>(Levels, 3 + Bug);
  });
  EXPECT(limit(cudaLimitStackSize) == 3072);
  EXPECT(limit(cudaLimitMallocHeapSize) == 16 << 20);
}

static void heapCase(bool Bug) {
  int *Out = sequence(1);
  const size_t Before = limit(cudaLimitMallocHeapSize);
  load(useHeap);
  launchBesideWaiter(
      [&](cudaStream_t Stream) { useHeap<<<1, 1, 0, Stream>>>(Out, 2 + Bug); });
  EXPECT(result(Out) == 7);
  EXPECT(limit(cudaLimitMallocHeapSize) == Before);
}

int main(int Argc, char **Argv) {
  // The heap's limit cannot be set once a kernel has used the heap.
  return runCases(
      Argc, Argv,
      {{"recursion", recursionCase}, {"set", setCase}, {"heap", heapCase}});
}
