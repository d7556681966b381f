// A bad free is reported, is not carried out, and returns an error.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t stack 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s --check-prefix=DEVICE

#include "../Inputs/Cases.h"

static void twiceCase(bool Bug) {
  void *Block;
  // TWICE: =={{[0-9]+}}==ERROR: CudaSanitizer: double-free of 0x{{[0-9a-f]+}} by cudaFree
  // TWICE: #0 twiceCase{{.*}}.cu:[[@LINE+9]]
  // TWICE: the 24-byte allocation
  // TWICE: freed by cudaFree at:
  // TWICE-NEXT: #0 twiceCase{{.*}}.cu:[[@LINE+4]]
  // TWICE: allocated by cudaMalloc at:
  // TWICE-NEXT: #0 twiceCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaMalloc(&Block, 24));
  EXPECT_OK(cudaFree(Block));
  // TWICE: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]] in twiceCase
  cudaError_t Error = cudaFree(Bug ? Block : nullptr);
  EXPECT(Error == (Bug ? cudaErrorInvalidValue : cudaSuccess));
  EXPECT(cudaGetLastError() == Error);
}

static void expectRefused(cudaError_t Error) {
  EXPECT(Error == cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

__global__ void store(int *Out) { *Out = 7; }

static void expectUsable(int *Block) {
  store<<<1, 1>>>(Block);
  EXPECT(result(Block) == 7);
}

static void interiorCase(bool Bug) {
  int *Block = sequence(8);
  // INTERIOR: ERROR: CudaSanitizer: invalid-free of 0x{{[0-9a-f]+}} by cudaFree
  // INTERIOR: is 12 bytes inside the 32-byte allocation
  // INTERIOR: SUMMARY: CudaSanitizer: invalid-free {{.*}}.cu:[[@LINE+2]] in interiorCase
  if (Bug)
    expectRefused(cudaFree(Block + 3));
  expectUsable(Block);
  EXPECT_OK(cudaFree(Block));
}

static void stackCase(bool Bug) {
  int *Block = sequence(8);
  // STACK: ERROR: CudaSanitizer: invalid-free of 0x{{[0-9a-f]+}} by cudaFree
  // STACK: #0 stackCase{{.*}}.cu:[[@LINE+2]]
  if (Bug)
    expectRefused(cudaFree(&Block));
  EXPECT_OK(cudaFree(Block));
}

static void pinnedCase(bool Bug) {
  void *Block;
  EXPECT_OK(cudaMallocHost(&Block, 8));
  // PINNED: ERROR: CudaSanitizer: invalid-free of 0x{{[0-9a-f]+}} by cudaFree
  // PINNED: allocated by cudaMallocHost at:
  if (Bug)
    expectRefused(cudaFree(Block));
  expectUsable(static_cast<int *>(Block));
  EXPECT_OK(cudaFreeHost(Block));
}

static void deviceCase(bool Bug) {
  int *Block = sequence(8);
  // DEVICE: ERROR: CudaSanitizer: invalid-free of 0x{{[0-9a-f]+}} by cudaFreeHost
  // DEVICE: allocated by cudaMalloc at:
  if (Bug)
    expectRefused(cudaFreeHost(Block));
  expectUsable(Block);
  EXPECT_OK(cudaFree(Block));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"twice", twiceCase},
                   {"interior", interiorCase},
                   {"stack", stackCase},
                   {"pinned", pinnedCase},
                   {"device", deviceCase}});
}
