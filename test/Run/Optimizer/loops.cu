// However a loop's checks are moved, the report names the first bad access,
// and iterations that never happen are not blamed.
//
// BUILDS: -O0, -O2, -O3
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t up 2>&1 | FileCheck %s --check-prefix=UP
// RUN: %run --exit=1 %t down 2>&1 | FileCheck %s --check-prefix=DOWN
// RUN: %run --exit=1 %t strided 2>&1 | FileCheck %s --check-prefix=STRIDED
// RUN: %run --exit=1 %t search 2>&1 | FileCheck %s --check-prefix=SEARCH
// RUN: %run --exit=1 %t guarded 2>&1 | FileCheck %s --check-prefix=GUARDED
// RUN: %run --exit=1 %t earlier 2>&1 | FileCheck %s --check-prefix=EARLIER
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED

#include "../Inputs/Cases.h"

__global__ void sum(const int *In, int *Out, int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    // UP: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
    // UP: #0 sum({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    Sum += In[I];
  *Out = Sum;
}

static void upCase(bool Bug) {
  int *In = sequence(37), *Out = sequence(1);
  sum<<<1, 1>>>(nullptr, Out, 0);
  // UP: (element 37 of 37)
  sum<<<1, 1>>>(In, Out, Bug ? 100 : 37);
  EXPECT(result(Out) == 36 * 37 / 2);
}

__global__ void fillDown(int *Out, int From, int To) {
  for (int I = From; I >= To; --I)
    Out[I] = 7;
}

static void downCase(bool Bug) {
  int *Out = sequence(20);
  // DOWN: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // DOWN: is 4 bytes before the 80-byte allocation
  fillDown<<<1, 1>>>(Out, 19, Bug ? -9 : 0);
  EXPECT(result(Out) == 7);
}

__global__ void fillStrided(int *Out, int Count, int Step) {
  for (int I = 0; I < Count; I += Step)
    Out[I] = -1;
}

// The bound lies past the end, but the last index reached does not.
static void stridedCase(bool Bug) {
  int *Out = sequence(50);
  // STRIDED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // STRIDED: (element 56 of 50)
  fillStrided<<<1, 1>>>(Out, Bug ? 99 : 56, 7);
  EXPECT(result(Out + 49) == -1);
}

__global__ void find(const int *In, int *Out, int Limit, int Wanted) {
  for (int I = 0; I < Limit; ++I)
    if (In[I] == Wanted) {
      *Out = I;
      return;
    }
}

static void searchCase(bool Bug) {
  int *Out = sequence(1);
  // SEARCH: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // SEARCH: (element 10 of 10)
  find<<<1, 1>>>(sequence(10), Out, 1000, Bug ? -5 : 9);
  EXPECT(result(Out) == 9);
}

__global__ void fillGuarded(int *Out, int Padded, int Count) {
  for (int I = 0; I < Padded; ++I)
    if (I < Count)
      Out[I] = -1;
}

static void guardedCase(bool Bug) {
  int *Out = sequence(10);
  // GUARDED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // GUARDED: (element 10 of 10)
  fillGuarded<<<1, 1>>>(Out, 64, Bug ? 12 : 10);
  EXPECT(result(Out + 9) == -1);
}

__global__ void negate(const int *In, int *Out, int Count) {
  for (int I = 0; I < Count; ++I)
    Out[I] = -In[I];
}

// Both arrays are too short; the store runs out first.
static void earlierCase(bool Bug) {
  int *Out = sequence(9);
  // EARLIER: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // EARLIER: argument 'Out' points into (element 9 of 9)
  negate<<<1, 1>>>(sequence(10), Out, Bug ? 40 : 9);
  EXPECT(result(Out + 8) == -8);
}

// Pinned memory can still be read after a kernel is stopped.
static void pinnedCase(bool Bug) {
  int *Out;
  EXPECT_OK(cudaMallocHost(&Out, 11 * sizeof(int)));
  memset(Out, 0, 11 * sizeof(int));
  // PINNED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // PINNED: (element 11 of 11)
  negate<<<1, 1>>>(sequence(40), Out, Bug ? 40 : 11);
  EXPECT(cudaDeviceSynchronize() ==
         (Bug ? cudaErrorIllegalAddress : cudaSuccess));
  for (int I = 0; I < 11; ++I)
    EXPECT(Out[I] == -I);
  if (Bug)
    EXPECT(Out[11] != -11);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"up", upCase},
                   {"down", downCase},
                   {"strided", stridedCase},
                   {"search", searchCase},
                   {"guarded", guardedCase},
                   {"earlier", earlierCase},
                   {"pinned", pinnedCase}});
}
