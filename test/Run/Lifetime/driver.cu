// Memory of the driver API is checked like any other.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: %run --exit=1 %t pitched 2>&1 | FileCheck %s --check-prefix=PITCHED
// RUN: %run --exit=1 %t managed 2>&1 | FileCheck %s --check-prefix=MANAGED
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %run --exit=1 %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %run --exit=1 %t ordered 2>&1 | FileCheck %s --check-prefix=ORDERED
// RUN: %run --exit=1 %t launched 2>&1 | FileCheck %s --check-prefix=LAUNCHED

#include "../Inputs/Streams.h"

#include <cuda.h>

#define EXPECT_DONE(...) EXPECT(__VA_ARGS__ == CUDA_SUCCESS)

__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }
__global__ void fillAt(int *Out, size_t Index) { Out[Index] = 7; }

static void fillUpTo(CUdeviceptr Block, size_t Bytes, bool Bug) {
  fillAt<<<1, 1>>>(reinterpret_cast<int *>(Block), Bytes / 4 - !Bug);
  waitForKernels();
}

static void deviceCase(bool Bug) {
  CUdeviceptr Block;
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_DONE(cuMemAlloc(&Block, 512));
  fillUpTo(Block, 512, false);
  EXPECT_DONE(cuMemFree(Block));
  // DEVICE: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // DEVICE: freed by cuMemFree at:
  // DEVICE: allocated by cuMemAlloc at:
  if (Bug)
    fillUpTo(Block, 512, false);
}

static void pitchedCase(bool Bug) {
  CUdeviceptr Block;
  size_t Pitch;
  EXPECT_OK(cudaFree(nullptr));
  // PITCHED: allocated by cuMemAllocPitch at:
  EXPECT_DONE(cuMemAllocPitch(&Block, &Pitch, 100, 3, 4));
  fillUpTo(Block, 3 * Pitch, Bug);
  EXPECT_DONE(cuMemFree(Block));
}

static void managedCase(bool Bug) {
  CUdeviceptr Block;
  EXPECT_OK(cudaFree(nullptr));
  // MANAGED: allocated by cuMemAllocManaged at:
  EXPECT_DONE(cuMemAllocManaged(&Block, 40, CU_MEM_ATTACH_GLOBAL));
  fillUpTo(Block, 40, Bug);
  EXPECT_OK(cudaFree(reinterpret_cast<void *>(Block)));
}

static void pinnedCase(bool Bug) {
  void *Block;
  EXPECT_OK(cudaFree(nullptr));
  // PINNED: allocated by cuMemAllocHost at:
  EXPECT_DONE(cuMemAllocHost(&Block, 40));
  fillUpTo(reinterpret_cast<CUdeviceptr>(Block), 40, Bug);
  EXPECT_DONE(cuMemFreeHost(Block));
}

static void twiceCase(bool Bug) {
  const auto Block = reinterpret_cast<CUdeviceptr>(sequence(4));
  EXPECT_DONE(cuMemFree(Block));
  // TWICE: ERROR: CudaSanitizer: double-free of 0x{{.*}} by cuMemFree
  if (Bug)
    EXPECT(cuMemFree(Block) == CUDA_ERROR_INVALID_VALUE);
}

static void orderedCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  cudaEvent_t Used;
  EXPECT_OK(cudaEventCreate(&Used));
  CUdeviceptr Block;
  EXPECT_DONE(cuMemAllocAsync(&Block, 16, Using));
  fill<<<1, 4, 0, Using>>>(reinterpret_cast<int *>(Block));
  EXPECT_DONE(cuEventRecord(Used, Using));
  EXPECT_DONE(cuStreamWaitEvent(Freeing, Used, 0));
  EXPECT_DONE(cuMemFreeAsync(Block, Freeing));
  // ORDERED: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // ORDERED: freed by cuMemFreeAsync at:
  if (Bug)
    fill<<<1, 4, 0, Using>>>(reinterpret_cast<int *>(Block));
  waitForKernels();
}

static void launchedCase(bool Bug) {
  cudaFunction_t Function;
  EXPECT_OK(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(fill)));
  int *Block = sequence(4);
  void *Arguments[] = {&Block};
  EXPECT_DONE(cuLaunchKernel(Function, 1, 1, 1, 4, 1, 1, 0, nullptr, Arguments,
                             nullptr));
  const CUlaunchConfig Shape = {1, 1, 1, 4U + Bug, 1, 1};
  // LAUNCHED: is 0 bytes after the 16-byte allocation
  // LAUNCHED: kernel fill<<<(1,1,1), (5,1,1)>>> launched at:
  // LAUNCHED-NEXT: #0 launchedCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_DONE(cuLaunchKernelEx(&Shape, Function, Arguments, nullptr));
  EXPECT(result(Block + 3) == 7);
  EXPECT_OK(cudaFree(Block));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"device", deviceCase},
                   {"pitched", pitchedCase},
                   {"managed", managedCase},
                   {"pinned", pinnedCase},
                   {"twice", twiceCase},
                   {"ordered", orderedCase},
                   {"launched", launchedCase}});
}
