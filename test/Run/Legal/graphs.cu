// Kernels in graphs run as they would without the sanitizer, and are checked.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t captured 2>&1 | FileCheck %s --check-prefix=CAPTURED
// RUN: %run --exit=1 %t node 2>&1 | FileCheck %s --check-prefix=NODE

#include "../Inputs/Cases.h"

__global__ void increment(int *Data) { ++Data[threadIdx.x]; }

static void replay(cudaGraph_t Graph, int Times) {
  cudaGraphExec_t Instance;
  EXPECT_OK(cudaGraphInstantiate(&Instance, Graph, 0));
  for (int I = 0; I < Times; ++I)
    cudaGraphLaunch(Instance, nullptr);
  waitForKernels();
  EXPECT_OK(cudaGraphExecDestroy(Instance));
  EXPECT_OK(cudaGraphDestroy(Graph));
}

// This is the program's first launch, so any lazy set-up meets the capture.
static void capturedCase(bool Bug) {
  int *Data = sequence(8);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  EXPECT_OK(cudaStreamCreate(&Stream));
  EXPECT_OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  increment<<<1, 8, 0, Stream>>>(Data);
  // CAPTURED: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // CAPTURED: is 0 bytes after the 32-byte allocation
  increment<<<1, Bug ? 9 : 8, 0, Stream>>>(Data);
  EXPECT_OK(cudaStreamEndCapture(Stream, &Graph));
  size_t Nodes;
  EXPECT_OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  EXPECT(Nodes == 2);
  replay(Graph, 3);
  EXPECT(result(Data + 7) == 7 + 6);
}

static void nodeCase(bool Bug) {
  int *Data = sequence(8);
  void *Arguments[] = {&Data};
  cudaKernelNodeParams Launch = {};
  Launch.func = reinterpret_cast<void *>(increment);
  Launch.gridDim = 1;
  // NODE: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // NODE: is 0 bytes after the 32-byte allocation
  Launch.blockDim = Bug ? 9 : 8;
  Launch.kernelParams = Arguments;
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  EXPECT_OK(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Launch));
  replay(Graph, 2);
  EXPECT(result(Data + 7) == 7 + 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"captured", capturedCase}, {"node", nodeCase}});
}
