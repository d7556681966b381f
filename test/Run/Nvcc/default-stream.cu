// Under --default-stream per-thread, a launch with no stream goes to the
// thread's own stream, and so can be captured there.
//
// RUN: %cudasan_nvcc --default-stream per-thread -c %s -o %t.o 2>&1 | count 0
// RUN: %cudasan_nvcc --default-stream per-thread %t.o -o %t 2>&1 | count 0
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

__global__ void put(int *Out) { *Out = 7; }

int main() {
  int *Out = sequence(1);
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Executable = nullptr;
  EXPECT_OK(
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  put<<<1, 1>>>(Out);
  EXPECT_OK(cudaGetLastError());
  EXPECT_OK(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  EXPECT_OK(cudaGraphInstantiateWithFlags(&Executable, Graph, 0));
  EXPECT(result(Out) == 0);
  EXPECT_OK(cudaGraphLaunch(Executable, cudaStreamPerThread));
  EXPECT(result(Out) == 7);
}
