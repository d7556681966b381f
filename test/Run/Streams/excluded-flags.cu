// Kernels that a filter excludes may order two streams through a flag that is
// not among their arguments. Those that use no flag order nothing.
//
// BUILDS: -O0, -O2, -O2 -fgpu-rdc
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t \
// RUN:   -fsanitize-cuda-kernel-exclude=kns=excluded
// RUN: %run --silent %t
// RUN: %run --exit=1 %t in-turn 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t waiter-first 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t graph 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t to-host 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race

#include "Inputs/Buffers.h"

__device__ volatile int Flag;

__global__ void fill(int *Out) { *Out = 7; }
__global__ void twice(const int *In, int *Out) { *Out = 2 * *In; }

__global__ void excludedSignal() { Flag = 1; }
__global__ void excludedNothing() {}
/// It gives up in the end, so that it cannot hang a GPU.
__global__ void excludedWait() {
  for (const long long Start = clock64();
       !Flag && clock64() - Start < 4000000000;) {
  }
}

class Pair {
public:
  explicit Pair(bool Bug) : Bug(Bug) {
    const int Clear = 0;
    EXPECT_OK(cudaMemcpyToSymbol(Flag, &Clear, sizeof Clear));
    load(fill);
    load(twice);
    load(excludedSignal);
    load(excludedWait);
    waitForKernels();
  }
  void produce() const {
    fill<<<1, 1, 0, First>>>(Data);
    excludedSignal<<<1, 1, 0, First>>>();
  }
  void wait() const {
    if (Bug)
      excludedNothing<<<1, 1, 0, Second>>>();
    else
      excludedWait<<<1, 1, 0, Second>>>();
  }
  void consume() const { twice<<<1, 1, 0, Second>>>(Data, Out); }
  void verify() const { EXPECT(result(Out) == 14 || Bug); }

  cudaStream_t First = newStream(), Second = newStream();

private:
  const bool Bug;
  int *const Data = zeros(1), *const Out = zeros(1);
};

static void inTurnCase(bool Bug) {
  const Pair Streams(Bug);
  Streams.produce();
  Streams.wait();
  Streams.consume();
  Streams.verify();
}

static void waiterFirstCase(bool Bug) {
  const Pair Streams(Bug);
  Streams.wait();
  Streams.consume();
  Streams.produce();
  Streams.verify();
}

static void graphCase(bool Bug) {
  const Pair Streams(Bug);
  cudaGraphExec_t Graph = capture(Streams.Second, [&] {
    Streams.wait();
    Streams.consume();
  });
  waitForKernels();
  EXPECT_OK(cudaGraphLaunch(Graph, Streams.Second));
  Streams.produce();
  Streams.verify();
}

static void toHostCase(bool Bug) {
  const Pair Streams(Bug);
  Streams.produce();
  for (int IsSet = Bug; !IsSet;)
    EXPECT_OK(cudaMemcpyFromSymbol(&IsSet, Flag, sizeof IsSet));
  Streams.consume();
  Streams.verify();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"in-turn", inTurnCase},
                   {"waiter-first", waiterFirstCase},
                   {"graph", graphCase},
                   {"to-host", toHostCase}});
}
