// Of the accesses that share one branch, the report names the first bad one. An
// access that its condition skips is not reported, wherever it would have been.
//
// DEFINE: %{case} =
// DEFINE: %{finds} = %run --exit=1 %t %{case} 2>&1 | FileCheck %s --check-prefix=%{case}
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --silent %t
// REDEFINE: %{case} = ORDER
// RUN: %{finds}
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %{finds}
// REDEFINE: %{case} = SKIPPED
// RUN: %{finds}
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %{finds}
// REDEFINE: %{case} = SUBSCRIPT
// RUN: %{finds}
// REDEFINE: %{case} = SHUFFLE
// RUN: %{finds}
// REDEFINE: %{case} = ATOMIC
// RUN: %{finds}
// REDEFINE: %{case} = OPTIONAL
// RUN: %{finds}
//
// Under recovery, only the bad one of an access's unrolled copies is dropped.
// RUN: %clangxx_sanitized -O2 -fsanitize-recover=cuda-memory %s -o %t
// REDEFINE: %{case} = RECOVERY
// RUN: %{finds}

#include "../Inputs/Cases.h"

#include <cudasan/cudasan.h>

constexpr int Far = 1 << 28;

__global__ void three(int *A, int *B, int I, int J) {
  A[I] = 1;
  // ORDER: out-of-bounds WRITE of size 4
  // ORDER: #0 three{{.*}}.cu:[[@LINE+1]]
  B[J] = 2;
  A[I + 3] = 3;
}
static void orderCase(bool Bug) {
  // These are interior and biased.
  three<<<1, 1>>>(sequence(5) + 1, sequence(4) - 4096, 0, 4096);
  three<<<1, 1>>>(sequence(4), sequence(4), Bug, -Bug);
}

__global__ void skipping(int *Out, const int *In, int I, int J, bool Takes) {
  int Sum = In[0];
  // SKIPPED: out-of-bounds READ of size 4
  // SKIPPED: #0 skipping{{.*}}.cu:[[@LINE+3]]
  // SKIPPED: 0 bytes after the 16-byte allocation
  if (Takes)
    Sum += In[I];
  Out[J] = Sum;
}
static void skippedCase(bool Bug) {
  int *Out = sequence(4), *In = sequence(4);
  for (const int Unused : {-Far, -1, 4, Far})
    for (const int First : {0, 1})
      skipping<<<1, 1>>>(Out, In + First, Unused, 0, false);
  skipping<<<1, 1>>>(Out, In, 3 + Bug, 3 + Bug, true);
  EXPECT(result(Out + 3) == 3);
}

__global__ void rows(int *Out, int Columns) {
  __shared__ int Tile[4][8];
  const int T = threadIdx.x;
  Out[T] = 0;
  // SUBSCRIPT: out-of-bounds WRITE of size 4 in shared memory
  // SUBSCRIPT: #0 rows{{.*}}.cu:[[@LINE+2]]
  if (T < Columns)
    Tile[1][T] = T;
  Out[T + 32] = 0;
  __syncthreads();
  Out[T] = Tile[1][T % 8];
}
static void subscriptCase(bool Bug) { rows<<<1, 32>>>(sequence(64), 8 + Bug); }

__global__ void shuffled(int *Out, const int *In) {
  const int Next = __shfl_down_sync(~0U, In[threadIdx.x], 1);
  // SHUFFLE: by thread (31,0,0)
  // SHUFFLE: #0 shuffled{{.*}}.cu:[[@LINE+1]]
  Out[threadIdx.x] = Next;
}
static void shuffleCase(bool Bug) {
  int *Out = sequence(32 - Bug);
  shuffled<<<1, 32>>>(Out, sequence(32));
  EXPECT(result(Out + 30) == 31);
}

// The second word encloses the allocation's last two bytes.
__global__ void counts(int *Bins, int First, int Second) {
  atomicAdd(Bins + First, 1);
  // ATOMIC: out-of-bounds WRITE of size 4
  // ATOMIC: counts{{.*}}.cu:[[@LINE+1]]
  atomicOr(Bins + Second, 2);
}
static void atomicCase(bool Bug) {
  auto *Bins = reinterpret_cast<int *>(sequence<char>(6));
  counts<<<1, 1>>>(Bins, 0, 1 + Bug);
  EXPECT(result(reinterpret_cast<char *>(Bins) + 4) == 6);
}

__global__ void biased(int *Out, const int *Bias, bool HasBias, int N) {
  for (int I = 0; I < N; ++I) {
    int Sum = Out[I];
    // OPTIONAL: #0 biased{{.*}}.cu:[[@LINE+3]]
    // OPTIONAL: 0 bytes after the 396-byte allocation
    if (HasBias)
      Sum += Bias[I];
    Out[I] = Sum;
  }
}
static void optionalCase(bool Bug) {
  int *Out = sequence(100);
  biased<<<1, 1>>>(Out, nullptr, false, 100);
  biased<<<1, 1>>>(Out, sequence(100 - Bug), true, 100);
  EXPECT(result(Out + 99) == 198);
}

// The product is fused into the difference, as in the plain build.
__global__ void fraction(float *Out, const float *Table, float X, float Scale,
                         unsigned N) {
  Out[1] = 0;
  if (threadIdx.x < N) {
    const float At = X * Scale;
    const int Whole = static_cast<int>(At);
    Out[0] = Table[Whole] * (At - Whole);
  }
  Out[2] = 0;
}
static void fusedCase(bool) {
  float *Out = sequence<float>(3);
  fraction<<<1, 1>>>(Out, sequence<float>(2), 0.1F, 10, 1);
  EXPECT(result(Out) == fmaf(0.1F, 10, -1));
}

// The word starts in the pool's dead bytes.
__global__ void setFirstByte(char *Block) {
  const size_t Skipped = reinterpret_cast<size_t>(Block) % 4;
  atomicOr(reinterpret_cast<int *>(Block - Skipped), 0x40 << 8 * Skipped);
}
static void oddBlockCase(bool) {
  char *Pool = sequence<char>(16);
  cudasan::mark_dead(Pool, 16);
  char *Block = cudasan::mark_live(Pool + 5, 6);
  setFirstByte<<<1, 1>>>(Block);
  EXPECT(result(Block) == 0x45);
}

__global__ void storeInEach(char *const *Rows, int Column) {
  char *const Each[] = {Rows[0], Rows[1], Rows[2]};
#pragma unroll
  for (char *Row : Each)
    Row[Column] = 7;
}
static void recoveryCase(bool Bug) {
  // RECOVERY: 0 bytes after the 3-byte allocation
  char *Rows[] = {sequence<char>(4 - Bug), sequence<char>(4),
                  sequence<char>(4)};
  storeInEach<<<1, 1>>>(upload(Rows, 3), 3);
  EXPECT(result(Rows[1] + 3) == 7 && result(Rows[2] + 3) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"ORDER", orderCase},
                   {"SKIPPED", skippedCase},
                   {"SUBSCRIPT", subscriptCase},
                   {"SHUFFLE", shuffleCase},
                   {"ATOMIC", atomicCase},
                   {"OPTIONAL", optionalCase},
                   {"fused", fusedCase},
                   {"odd-block", oddBlockCase},
                   {"RECOVERY", recoveryCase}});
}
