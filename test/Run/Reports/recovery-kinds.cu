// Under recovery, each kind of error at a site gets a report of its own, and no
// address is passed over.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize-recover=cuda-memory %build_flags %s -o %t
// RUN: %run --silent %t
// DEFINE: %{check} = FileCheck %s --implicit-check-not=ERROR --check-prefix
// RUN: %run --exit=1 %t store 2>&1 | %{check}=STORE
// RUN: %run --exit=1 %t heap 2>&1 | %{check}=HEAP
// RUN: %run --exit=1 %t set 2>&1 | %{check}=SET
// RUN: %run --exit=1 %t null 2>&1 | %{check}=NULL
// RUN: %run --exit=1 %t dropped 2>&1 | %{check}=DROPPED

#include "../Inputs/Cases.h"

#include <cudasan/cudasan.h>

__global__ void store(int *Out, long long I) { Out[I] = 1; }

static void storeCase(bool Bug) {
  int *Live = sequence(8), *Freed = sequence(8);
  EXPECT_OK(cudaFree(Freed));
  auto *Odd = reinterpret_cast<int *>(reinterpret_cast<char *>(Live) + 1);
  for (int Round = 0; Round < 2; ++Round) {
    // STORE: ERROR: CudaSanitizer: out-of-bounds WRITE
    store<<<1, 1>>>(Live, Bug ? 8 : 7);
    // STORE: ERROR: CudaSanitizer: use-after-free WRITE
    store<<<1, 1>>>(Bug ? Freed : Live, 0);
    // STORE: ERROR: CudaSanitizer: misaligned WRITE
    store<<<1, 1>>>(Bug ? Odd : Live, 0);
    // STORE: ERROR: CudaSanitizer: wild-pointer WRITE
    store<<<1, 1>>>(Bug ? nullptr : Live, 0);
    EXPECT_OK(cudaDeviceSynchronize());
  }
  // STORE-COUNT-4: happened 2 times in all
}

__device__ char *Block;
__global__ void allocate() { Block = static_cast<char *>(malloc(8)); }
__global__ void touch(int I) { Block[I] = 1; }
__global__ void release(int Offset) { free(Block + Offset); }

static void heapCase(bool Bug) {
  allocate<<<1, 1>>>();
  // HEAP: ERROR: CudaSanitizer: out-of-bounds WRITE
  touch<<<1, 1>>>(Bug ? 8 : 7);
  release<<<1, 1>>>(Bug ? 1 : 0);
  if (!Bug)
    return;
  // HEAP: ERROR: CudaSanitizer: invalid-free
  release<<<1, 1>>>(0);
  // HEAP: ERROR: CudaSanitizer: use-after-free WRITE
  touch<<<1, 1>>>(0);
  // HEAP: ERROR: CudaSanitizer: double-free
  release<<<1, 1>>>(0);
}

static void setCase(bool Bug) {
  int *Data = sequence(8);
  // SET: ERROR: CudaSanitizer: api-range WRITE
  // SET: ERROR: CudaSanitizer: use-after-free WRITE
#pragma nounroll
  for (int Round = 0; Round < (Bug ? 2 : 1); ++Round) {
    cudaMemset(Data, 0, Bug && !Round ? 36 : 32);
    if (!Round)
      EXPECT_OK(cudaFree(Data));
  }
  cudaGetLastError();
}

/// Visits every int of the megabyte that follows \p Out.
__global__ void sweep(int *Out) { Out[blockIdx.x * 512 + threadIdx.x] = 1; }

static void nullCase(bool Bug) {
  // NULL: ERROR: CudaSanitizer: wild-pointer WRITE
  // NULL: this site has failed 262144 times
  sweep<<<512, 512>>>(Bug ? nullptr : unwritten<int>(262144));
}

struct Wide {
  int First, Middle[1 << 18], Last;
};

/// An access through an element whose subscript was bad adds no report.
__global__ void dropped(Wide *Global, int I) {
  __shared__ int Shared[2];
  int Local[2] = {};
  // DROPPED: ERROR: CudaSanitizer: out-of-bounds
  // DROPPED: subscript 1 of 'global' is 1
  cudasan::view<Wide, 1>(Global, {1}, "global")(I).Last = 1;
  // DROPPED: ERROR: CudaSanitizer: out-of-bounds
  // DROPPED: subscript 1 of 'shared' is 1
  cudasan::view<int, 1>(Shared, {1}, "shared")(I) = 1;
  // DROPPED: ERROR: CudaSanitizer: out-of-bounds
  // DROPPED: subscript 1 of 'local' is 1
  cudasan::view<int, 1>(Local, {1}, "local")(I) = 1;
  Global->First = Local[1];
}

static void droppedCase(bool Bug) {
  Wide *Global = unwritten<Wide>(2);
  EXPECT_OK(cudaMemset(Global, 0, 2 * sizeof(Wide)));
  dropped<<<1, 1>>>(Global, Bug);
  EXPECT(result(&Global[1].Last) == 0);
  EXPECT(result(&Global->First) == 0);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"store", storeCase},
                   {"heap", heapCase},
                   {"set", setCase},
                   {"null", nullCase},
                   {"dropped", droppedCase}});
}
