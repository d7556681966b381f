// Every allocator's memory has bounds, and the report names the allocator.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t pitched 2>&1 | FileCheck %s --check-prefix=PITCHED
// RUN: %run --exit=1 %t volume 2>&1 | FileCheck %s --check-prefix=VOLUME
// RUN: %run --exit=1 %t managed 2>&1 | FileCheck %s --check-prefix=MANAGED
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %run --exit=1 %t mapped 2>&1 | FileCheck %s --check-prefix=MAPPED

#include "../Inputs/Cases.h"

__global__ void store(char *Out, size_t I) { Out[I] = 'x'; }

static void storeLast(void *Memory, size_t Size, bool Bug) {
  char *Bytes = static_cast<char *>(Memory);
  store<<<1, 1>>>(Bytes, Bug ? Size : Size - 1);
  EXPECT(result(Bytes + Size - 1) == 'x');
}

static void pitchedCase(bool Bug) {
  void *Memory;
  size_t Pitch;
  // PITCHED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // PITCHED: is 0 bytes after the {{[0-9]+}}-byte allocation
  // PITCHED: allocated by cudaMallocPitch at:
  EXPECT_OK(cudaMallocPitch(&Memory, &Pitch, 100, 7));
  EXPECT(Pitch >= 100);
  storeLast(Memory, Pitch * 7, Bug);
  EXPECT_OK(cudaFree(Memory));
}

static void volumeCase(bool Bug) {
  cudaPitchedPtr Volume;
  // VOLUME: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // VOLUME: is 0 bytes after the {{[0-9]+}}-byte allocation
  // VOLUME: allocated by cudaMalloc3D at:
  EXPECT_OK(cudaMalloc3D(&Volume, make_cudaExtent(100, 3, 5)));
  EXPECT(Volume.xsize == 100 && Volume.ysize == 3);
  storeLast(Volume.ptr, Volume.pitch * 3 * 5, Bug);
  EXPECT_OK(cudaFree(Volume.ptr));
}

static void managedCase(bool Bug) {
  char *Memory;
  // MANAGED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // MANAGED: is 0 bytes after the 100-byte allocation
  // MANAGED: allocated by cudaMallocManaged at:
  EXPECT_OK(cudaMallocManaged(&Memory, 100));
  storeLast(Memory, 100, Bug);
  EXPECT(Memory[99] == 'x');
  EXPECT_OK(cudaFree(Memory));
}

static void pinnedCase(bool Bug) {
  void *Memory;
  // PINNED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // PINNED: is 0 bytes after the 4096-byte allocation
  // PINNED: allocated by cudaMallocHost at:
  EXPECT_OK(cudaMallocHost(&Memory, 4096));
  storeLast(Memory, 4096, Bug);
  EXPECT_OK(cudaFreeHost(Memory));
}

static void mappedCase(bool Bug) {
  void *Memory, *Alias;
  // MAPPED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // MAPPED: is 0 bytes after the 100-byte allocation
  // MAPPED: allocated by cudaHostAlloc at:
  EXPECT_OK(cudaHostAlloc(&Memory, 100, cudaHostAllocMapped));
  EXPECT_OK(cudaHostGetDevicePointer(&Alias, Memory, 0));
  storeLast(Alias, 100, Bug);
  EXPECT_OK(cudaFreeHost(Memory));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"pitched", pitchedCase},
                   {"volume", volumeCase},
                   {"managed", managedCase},
                   {"pinned", pinnedCase},
                   {"mapped", mappedCase}});
}
