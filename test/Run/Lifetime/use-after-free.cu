// A kernel may not touch freed memory, but may still be queued when it is freed.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t reused 2>&1 | FileCheck %s --check-prefix=REUSED
// RUN: %run --exit=1 %t huge 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: %run --exit=1 %t managed 2>&1 | FileCheck %s --check-prefix=MANAGED
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %run --exit=1 %t early 2>&1 | FileCheck %s --check-prefix=EARLY

#include "../Inputs/Cases.h"

__global__ void load(const int *In, int *Out) {
  // LOAD: ERROR: CudaSanitizer: use-after-free READ of size 4 in global memory
  // LOAD: #0 load({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = In[2];
}

static void loadCase(bool Bug) {
  int *In, *Out = sequence(1);
  // LOAD: is 8 bytes inside the 64-byte allocation
  // LOAD: freed by cudaFree at:
  // LOAD-NEXT: #0 loadCase{{.*}}.cu:[[@LINE+6]]
  // LOAD: allocated by cudaMalloc at:
  // LOAD-NEXT: #0 loadCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaMalloc(&In, 64));
  EXPECT_OK(cudaMemset(In, 0xff, 64));
  if (Bug)
    EXPECT_OK(cudaFree(In));
  // LOAD: kernel load<<<(1,1,1), (1,1,1)>>> launched at:
  // LOAD-NEXT: #0 loadCase{{.*}}.cu:[[@LINE+1]]
  load<<<1, 1>>>(In, Out);
  // LOAD: SUMMARY: CudaSanitizer: use-after-free {{.*}} in load(int const*, int*)
  EXPECT(result(Out) == -1);
}

__global__ void store(int *Out, size_t I) { Out[I] = 7; }

// Without the quarantine, the new block would take the old one's address.
static void reusedCase(bool Bug) {
  int *Old = sequence(16);
  EXPECT_OK(cudaFree(Old));
  int *New = sequence(16);
  // REUSED: ERROR: CudaSanitizer: use-after-free WRITE of size 4 in global memory
  store<<<1, 1>>>(Bug ? Old : New, 0);
  EXPECT(result(New) == 7);
}

static void hugeCase(bool Bug) {
  const size_t Count = 1 << 28;
  int *Block;
  EXPECT_OK(cudaMalloc(&Block, Count * sizeof(int)));
  if (Bug)
    EXPECT_OK(cudaFree(Block));
  // HUGE: ERROR: CudaSanitizer: use-after-free WRITE of size 4 in global memory
  // HUGE: is 1073741820 bytes inside the 1073741824-byte allocation
  store<<<1, 1>>>(Block, Count - 1);
  EXPECT(result(Block + Count - 1) == 7);
  EXPECT_OK(cudaFree(Block));
}

static void managedCase(bool Bug) {
  int *Block;
  EXPECT_OK(cudaMallocManaged(&Block, 16));
  if (Bug)
    EXPECT_OK(cudaFree(Block));
  // MANAGED: ERROR: CudaSanitizer: use-after-free WRITE of size 4 in global memory
  // MANAGED: allocated by cudaMallocManaged at:
  store<<<1, 1>>>(Block, 0);
  EXPECT(result(Block) == 7);
}

static void pinnedCase(bool Bug) {
  int *Block;
  EXPECT_OK(cudaMallocHost(&Block, 16));
  if (Bug)
    EXPECT_OK(cudaFreeHost(Block));
  // PINNED: ERROR: CudaSanitizer: use-after-free WRITE of size 4 in global memory
  // PINNED: freed by cudaFreeHost at:
  store<<<1, 1>>>(Block, 0);
  EXPECT(result(Block) == 7);
}

__global__ void dawdle() {
  for (long long Start = clock64(); clock64() - Start < 50'000'000;) {
  }
}

// cudaFree waits for the kernels before it, on any stream.
static void earlyCase(bool Bug) {
  int *In = sequence(4), *Out = sequence(1);
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  waitForKernels();
  dawdle<<<1, 1, 0, Stream>>>();
  load<<<1, 1, 0, Stream>>>(In, Out);
  EXPECT_OK(cudaFree(In));
  // EARLY: ERROR: CudaSanitizer: use-after-free READ of size 4 in global memory
  // EARLY: launched at:
  // EARLY-NEXT: #0 earlyCase{{.*}}.cu:[[@LINE+2]]
  if (Bug)
    load<<<1, 1, 0, Stream>>>(In, Out);
  EXPECT(result(Out) == 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"load", loadCase},
                   {"reused", reusedCase},
                   {"huge", hugeCase},
                   {"managed", managedCase},
                   {"pinned", pinnedCase},
                   {"early", earlyCase}});
}
