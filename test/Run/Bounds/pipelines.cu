// A loop of asynchronous copies skips its checks only while they cannot fail.
// Each bug is in the last iteration that makes a copy, and in one thread.
//
// BUILDS: -O1, -O3
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t up 2>&1 | FileCheck %s --check-prefixes=CHECK,UP
// RUN: %run --exit=1 %t down 2>&1 | FileCheck %s --check-prefixes=CHECK,DOWN
// RUN: %run --exit=1 %t index 2>&1 | FileCheck %s --check-prefixes=CHECK,UP
// RUN: %run --exit=1 %t once 2>&1 | FileCheck %s --check-prefixes=CHECK,UP
// RUN: %run --exit=1 %t ring 2>&1 | FileCheck %s --check-prefixes=CHECK,RING
// RUN: %run --exit=1 %t odd 2>&1 | FileCheck %s --check-prefixes=CHECK,ODD

#include "../Inputs/Cases.h"

constexpr int Threads = 64, Stages = 3, Ahead = 2;

// UP: out-of-bounds READ of size 4 in global memory
// UP: by thread (63,0,0)
// DOWN: out-of-bounds READ of size 4 in global memory
// DOWN: by thread (0,0,0)
// RING: out-of-bounds WRITE of size 4 in shared memory
// RING: by thread (63,0,0)
// ODD: misaligned READ of size 4 in global memory

/// Adds up Rows rows. As a loop that fetches ahead does, it goes on to form the
/// addresses of rows that do not exist.
template <class Offset>
__global__ void addRows(const char *From, Offset First, Offset Pitch, int Rows,
                        int *Sums) {
  extern __shared__ int Ring[];
  const unsigned Slot = __cvta_generic_to_shared(Ring + threadIdx.x);
  Offset At = First + 4 * static_cast<int>(threadIdx.x);
  int Sum = 0;
#pragma unroll 1
  for (int Row = 0, Stage = 0; Row < Rows + Ahead; ++Row, At += Pitch) {
    // CHECK: addRows{{.*}}.cu:[[@LINE+1]]:
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                     Slot + Stage * Threads * 4),
                 "l"(From + At), "r"(Row < Rows ? 4 : 0)
                 : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    Sum += Ring[Stage * Threads + threadIdx.x];
    Stage = Stage + 1 == Stages ? 0 : Stage + 1;
  }
  Sums[threadIdx.x] = Sum;
}

/// All sizes are in ints.
struct Walk {
  int Length, First, Pitch, Rows;
  int RingLength = Stages * Threads;
  /// In bytes, on top of the pitch.
  int Skew = 0;
};

template <class Offset = long> static void run(Walk W) {
  int *Sums = unwritten<int>(Threads);
  addRows<Offset><<<1, Threads, 4 * W.RingLength>>>(
      reinterpret_cast<char *>(sequence(W.Length)), 4 * W.First,
      4 * W.Pitch + W.Skew, W.Rows, Sums);
  EXPECT(result(Sums) ==
         W.Rows * W.First + W.Pitch * W.Rows * (W.Rows - 1) / 2);
}

constexpr int Exact = 9 * 100 + Threads;

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"up", [](bool Bug) { run({Exact - Bug, 0, 100, 10}); }},
       {"down", [](bool Bug) { run({Exact, 900 - Bug, -100, 10}); }},
       {"index", [](bool Bug) { run<int>({Exact - Bug, 0, 100, 10}); }},
       {"once", [](bool Bug) { run({Threads - Bug, 0, 100, 1}); }},
       {"ring",
        [](bool Bug) { run({Exact, 0, 100, 3, Stages * Threads - Bug}); }},
       {"odd",
        [](bool Bug) { run({Exact, 0, 100, 2, Stages * Threads, Bug}); }}});
}
