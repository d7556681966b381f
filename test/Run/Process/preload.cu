// Under the preloaded runtime, the calls of a program with no checked code at
// all are checked.
//
// REQUIRES: gpu
// RUN: %clangxx_plain -O2 %s -o %t
// RUN: cp %prefix/lib/cudasan/libcudasan-preload.so %t.preload.so
// DEFINE: %{preloaded} = env LD_PRELOAD=%t.preload.so %t
// RUN: %run --silent %{preloaded}
// RUN: %run --exit=1 %{preloaded} copy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %run --exit=1 %{preloaded} twice 2>&1 | FileCheck %s --check-prefix=TWICE

#include "../Inputs/Cases.h"

// COPY: ERROR: CudaSanitizer: api-range WRITE of size 20
// COPY-NEXT: by cuMemcpy
// COPY: is 0 bytes after the 16-byte allocation
// COPY-NEXT: allocated by cuMemAlloc at:
static void copyCase(bool Bug) {
  int *Device = sequence(4), Host[5] = {9, 9, 9, 9, 9};
  EXPECT(cudaMemcpy(Device, Host, 16 + 4 * Bug, cudaMemcpyHostToDevice) ==
         (Bug ? cudaErrorInvalidValue : cudaSuccess));
  cudaGetLastError();
  EXPECT(result(Device + 3) == (Bug ? 3 : 9));
}

// TWICE: ERROR: CudaSanitizer: double-free of 0x{{.*}} by cuMemFree
// TWICE: freed by cuMemFree at:
static void twiceCase(bool Bug) {
  int *Block = sequence(4);
  EXPECT_OK(cudaFree(Block));
  if (Bug)
    EXPECT(cudaFree(Block) == cudaErrorInvalidValue);
  cudaGetLastError();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"copy", copyCase}, {"twice", twiceCase}});
}
