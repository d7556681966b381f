// Stream-ordered memory has bounds, and dies where its stream frees it.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %clangxx_sanitized -O2 -DCUDA_API_PER_THREAD_DEFAULT_STREAM -Xclang -fgpu-default-stream=per-thread %s -o %t.own
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %run --silent %t
// RUN: %run --silent %t.own
// RUN: %run --exit=1 %t.own same 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run --exit=1 %t same 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %run --exit=1 %t other 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: %run --exit=1 %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %run --exit=1 %t now 2>&1 | FileCheck %s --check-prefix=NOW
// RUN: %run --exit=1 %t reuse 2>&1 | FileCheck %s --check-prefix=REUSE
// RUN: %run --exit=1 %t large 2>&1 | FileCheck %s --check-prefix=LARGE
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %run --exit=1 %t set 2>&1 | FileCheck %s --check-prefix=SET
// RUN: %run --exit=1 %t queued 2>&1 | FileCheck %s --check-prefix=QUEUED
// RUN: %run --exit=1 %t limited 2>&1 | FileCheck %s --check-prefix=LIMITED
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --exit=1 %t leak 2>&1 | FileCheck %s --check-prefix=LEAK

#include "../Inputs/Streams.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }
__global__ void fillAt(int *Out, size_t Index) { Out[Index] = 7; }
__global__ void fillIf(int **Out, bool Wanted) {
  if (Wanted)
    **Out = 7;
}
__global__ void ignore(int *) {}

static void overflowCase(bool Bug) {
  cudaStream_t Stream = newStream();
  int *First = allocateIn(Stream, 128), *Second = allocateIn(Stream, 128);
  // OVERFLOW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // OVERFLOW: is 0 bytes after the 512-byte allocation
  // OVERFLOW: allocated by cudaMallocAsync at:
  fill<<<1, 128 + Bug, 0, Stream>>>(First);
  cudaFreeAsync(First, Stream);
  cudaFreeAsync(Second, Stream);
  waitForKernels();
}

// The pointer is in memory, so only the device can know.
static void sameCase(bool Bug) {
  int *Block = allocateIn(nullptr, 4), **Holder = upload(&Block, 1);
  fillIf<<<1, 1>>>(Holder, true);
  // SAME: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // SAME: freed by cudaFreeAsync at:
  // SAME-NEXT: #0 sameCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaFreeAsync(Block, nullptr));
  fillIf<<<1, 1>>>(Holder, Bug);
  waitForKernels();
  EXPECT_OK(cudaFree(Holder));
}

// The free is still far off when the kernel could run.
static void otherCase(bool Bug) {
  cudaStream_t Freeing = newStream(), Using = newStream();
  constexpr size_t Size = 64 << 20;
  int *Block = allocateIn(Freeing, 4), *Work = allocateIn(Freeing, Size / 4);
  EXPECT_OK(cudaStreamSynchronize(Freeing));
  for (int I = 0; I < 20; ++I)
    EXPECT_OK(cudaMemsetAsync(Work, I, Size, Freeing));
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
  // OTHER: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // OTHER: SUMMARY: {{.*}} in fill(
  (Bug ? fill : ignore)<<<1, 4, 0, Using>>>(Block);
  waitForKernels();
  EXPECT_OK(cudaFree(Work));
}

static void twiceCase(bool Bug) {
  int *Block = allocateIn(nullptr, 4);
  EXPECT_OK(cudaFreeAsync(Block, nullptr));
  // TWICE: ERROR: CudaSanitizer: double-free of 0x{{.*}} by cudaFreeAsync
  // TWICE-NOT: ERROR
  for (int I = 0; I < 3 * Bug; ++I)
    EXPECT(cudaFreeAsync(Block, nullptr) == cudaErrorInvalidValue &&
           cudaGetLastError() == cudaErrorInvalidValue);
}

static void interiorCase(bool Bug) {
  int *Block = allocateIn(nullptr, 4);
  // INTERIOR: ERROR: CudaSanitizer: invalid-free of 0x{{.*}} by cudaFreeAsync
  // INTERIOR: is 4 bytes inside the 16-byte allocation
  const cudaError_t Error = cudaFreeAsync(Block + Bug, nullptr);
  EXPECT(Error == cudaGetLastError() && !Error == !Bug);
}

static void plainCase(bool Bug) {
  cudaStream_t Stream = newStream();
  int *Block = sequence(4);
  waitForKernels();
  Gate Held(Stream);
  fill<<<1, 4, 0, Stream>>>(Block);
  Held.open();
  EXPECT_OK(cudaFreeAsync(Block, Stream));
  // PLAIN: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // PLAIN: freed by cudaFreeAsync at:
  // PLAIN: allocated by cudaMalloc at:
  if (Bug)
    fill<<<1, 4, 0, Stream>>>(Block);
  waitForKernels();
}

static void nowCase(bool Bug) {
  int *Block = allocateIn(nullptr, 4);
  waitForKernels();
  EXPECT_OK(cudaFree(Block));
  // NOW: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // NOW: freed by cudaFree at:
  if (Bug)
    fill<<<1, 4>>>(Block);
  waitForKernels();
}

static void reuseCase(bool Bug) {
  cudaStream_t Stream = newStream();
  int *Old = allocateIn(Stream, 4);
  EXPECT_OK(cudaFreeAsync(Old, Stream));
  waitForKernels();
  int *New = allocateIn(Stream, 4);
  // REUSE: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  fill<<<1, 4, 0, Stream>>>(Bug ? Old : New);
  waitForKernels();
  EXPECT_OK(cudaFreeAsync(New, Stream));
}

// Too large to hold back, so each block may get the last one's address while
// that one's kernel is still queued.
static void shrink(size_t Step, bool Bug) {
  cudaStream_t Stream = newStream();
  Gate Held(Stream);
  for (size_t Round = 0; Round < 4; ++Round) {
    const size_t Count = (80 << 20) + 100 - Round * Step;
    int *Block = allocateIn(Stream, Count);
    fillAt<<<1, 1, 0, Stream>>>(Block, Count - !(Bug && Round == 1));
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  }
  Held.open();
  waitForKernels();
}

// LARGE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// LARGE: is 0 bytes after the 335544716-byte allocation
static void largeCase(bool Bug) {
  shrink(1, Bug);
  shrink(1 << 20, false);
}

// The pool has the block back, so only CUDA's refusal tells.
static void setCase(bool Bug) {
  int *Block = allocateIn(nullptr, 4);
  EXPECT_OK(cudaFreeAsync(Block, nullptr));
  waitForKernels();
  // SET: ERROR: CudaSanitizer: use-after-free WRITE of size 16
  // SET: freed by cudaFreeAsync at:
  if (Bug)
    EXPECT(cudaMemset(Block, 0, 16) && cudaGetLastError());
}

// Nothing makes the host wait, and a queued free does not harm earlier kernels.
static void queuedCase(bool Bug) {
  cudaStream_t Stream = newStream();
  Gate Held(Stream);
  for (int Round = 0; Round < 100; ++Round) {
    int *Block = allocateIn(Stream, 100 - Round);
    // QUEUED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
    // QUEUED: is 0 bytes after the 200-byte allocation
    // QUEUED-NOT: freed by
    fill<<<1, 100 - Round + (Bug && Round == 50), 0, Stream>>>(Block);
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  }
  Held.open();
  waitForKernels();
}

// The quarantine gives way to a small pool, even before the stream has run.
static void limitedCase(bool Bug) {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location.type = cudaMemLocationTypeDevice;
  Properties.maxSize = 32 << 20;
  cudaMemPool_t Pool;
  EXPECT_OK(cudaMemPoolCreate(&Pool, &Properties));
  cudaStream_t Stream = newStream();
  Gate Held(Stream);
  constexpr size_t Count = 5 << 20;
  for (int Round = 0; Round < 8; ++Round) {
    int *Block;
    EXPECT_OK(cudaMallocFromPoolAsync(&Block, Count * 4, Pool, Stream));
    // LIMITED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
    // LIMITED: allocated by cudaMallocFromPoolAsync at:
    fillAt<<<1, 1, 0, Stream>>>(Block, Count - !(Bug && Round == 7));
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  }
  Held.open();
  waitForKernels();
  uint64_t Used = 1;
  EXPECT_OK(
      cudaMemPoolGetAttribute(Pool, cudaMemPoolAttrUsedMemCurrent, &Used));
  EXPECT(Used == 0);
  EXPECT_OK(cudaMemPoolDestroy(Pool));
}

// A last reset does not excuse it.
static void leakCase(bool Bug) {
  // LEAK: ERROR: CudaSanitizer: leak of 20 bytes in 1 allocation by cudaMallocAsync
  // LEAK: leakCase{{.*}}.cu:[[@LINE+1]]
  int *Block = allocateIn(nullptr, 5);
  if (!Bug)
    EXPECT_OK(cudaFreeAsync(Block, nullptr));
  EXPECT_OK(cudaDeviceReset());
  exit(0);
}

int main(int Argc, char **Argv) {
  load(fill);
  load(fillAt);
  return runCases(Argc, Argv,
                  {{"overflow", overflowCase},
                   {"same", sameCase},
                   {"other", otherCase},
                   {"twice", twiceCase},
                   {"interior", interiorCase},
                   {"plain", plainCase},
                   {"now", nowCase},
                   {"reuse", reuseCase},
                   {"large", largeCase},
                   {"set", setCase},
                   {"queued", queuedCase},
                   {"limited", limitedCase},
                   {"leak", leakCase}});
}
