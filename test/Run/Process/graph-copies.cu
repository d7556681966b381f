// The copy of a graph that runs its bounded entries follows the program's graph.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run --exit=1 %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t changed 2>&1 | FileCheck %s --check-prefix=CHANGED

#include "../Inputs/Streams.h"

// The host cannot tell whether a thread comes to the access.
__global__ void twiceAndAdd(int *Data, const int *Added) {
  if (*Added)
    Data[threadIdx.x] = 2 * Data[threadIdx.x] + *Added;
}

struct OneKernel {
  OneKernel(int *Data, unsigned Threads) : Data(Data) {
    Node.func = reinterpret_cast<void *>(twiceAndAdd);
    Node.gridDim = 1;
    Node.blockDim = Threads;
    Node.kernelParams = Arguments;
    EXPECT_OK(cudaGraphCreate(&Graph, 0));
    EXPECT_OK(cudaGraphAddKernelNode(&Handle, Graph, nullptr, 0, &Node));
    EXPECT_OK(cudaGraphInstantiateWithFlags(&Executable, Graph, 0));
  }
  void launch(cudaStream_t Stream = nullptr) const {
    EXPECT_OK(cudaGraphLaunch(Executable, Stream));
  }
  void update() {
    EXPECT_OK(cudaGraphExecKernelNodeSetParams(Executable, Handle, &Node));
  }

  int *Data, *Numbers = sequence(3), *Added = Numbers + 1;
  void *Arguments[2] = {static_cast<void *>(&Data),
                        static_cast<void *>(&Added)};
  cudaKernelNodeParams Node = {};
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Handle = nullptr;
  cudaGraphExec_t Executable = nullptr;
};

static void overflowCase(bool Bug) {
  // OVERFLOW: 0 bytes after the 16-byte allocation
  // OVERFLOW: kernel twiceAndAdd<<<(1,1,1), (5,1,1)>>> launched at:
  const OneKernel Twice(sequence(4), 4 + Bug);
  Twice.launch();
  EXPECT(result(Twice.Data + 3) == 7);
  cudaKernelNodeParams Read;
  EXPECT_OK(cudaGraphKernelNodeGetParams(Twice.Handle, &Read));
  EXPECT(Read.func == Twice.Node.func);
}

static void freedCase(bool Bug) {
  // FREED: use-after-free READ of size 4
  const OneKernel Twice(sequence(4), 4);
  Twice.launch();
  EXPECT_OK(cudaFree(Twice.Data));
  if (Bug)
    Twice.launch();
}

static void changedCase(bool Bug) {
  // CHANGED: 0 bytes after the 32-byte allocation
  OneKernel Twice(sequence(4), 4);
  Twice.launch();
  Twice.Data = sequence(8);
  Twice.Node.blockDim = 8 + Bug;
  Twice.update();
  Twice.launch();
  EXPECT(result(Twice.Data + 7) == 15);
}

// Launches of one executable graph run in order, whatever their streams.
static void orderCase(bool) {
  OneKernel Twice(sequence(1), 1);
  cudaStream_t Held = newStream(), Free = newStream();
  Gate Late(Held);
  Twice.launch(Held);
  Twice.Added = Twice.Numbers + 2;
  Twice.update();
  Twice.launch(Free);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  Late.open();
  EXPECT(result(Twice.Data) == 4);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"overflow", overflowCase},
                   {"freed", freedCase},
                   {"changed", changedCase},
                   {"order", orderCase}});
}
