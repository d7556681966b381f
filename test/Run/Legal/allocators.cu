// Memory of every legal origin can be used and freed without a report.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

static void expectUsable(int *Memory, int Count) {
  fill<<<1, Count>>>(Memory);
  EXPECT(result(Memory + Count - 1) == -1);
}

static void streamOrdered() {
  for (int Count : {8, 256, 16}) {
    int *Memory;
    EXPECT_OK(cudaMallocAsync(&Memory, Count * sizeof(int), nullptr));
    expectUsable(Memory, Count);
    fill<<<1, Count>>>(Memory);
    // cudaFree does not wait for the users of stream-ordered memory.
    if (Count == 16)
      waitForKernels();
    EXPECT_OK(Count == 16 ? cudaFree(Memory) : cudaFreeAsync(Memory, nullptr));
  }
}

__global__ void allocate(int **Slot) {
  *Slot = static_cast<int *>(malloc(16 * sizeof(int)));
  for (int I = 0; I < 16; ++I)
    (*Slot)[I] = I;
}

__global__ void release(int **Slot, int *Out) {
  *Out = (*Slot)[15];
  free(*Slot);
}

static void deviceHeap() {
  int *None = nullptr, **Slot = upload(&None, 1), *Out = sequence(1);
  allocate<<<1, 1>>>(Slot);
  release<<<1, 1>>>(Slot, Out);
  EXPECT(result(Out) == 15);
}

static void registered() {
  alignas(4096) static int Page[1024];
  int *Alias;
  EXPECT_OK(cudaHostRegister(Page, sizeof Page, cudaHostRegisterMapped));
  EXPECT_OK(cudaHostGetDevicePointer(&Alias, Page, 0));
  expectUsable(Alias, 1024);
  EXPECT_OK(cudaHostUnregister(Page));
}

__device__ int Table[64];

static void symbolAddress() {
  void *Address;
  EXPECT_OK(cudaGetSymbolAddress(&Address, Table));
  expectUsable(static_cast<int *>(Address), 64);
}

static void noBytes() {
  void *Memory;
  EXPECT_OK(cudaMalloc(&Memory, 0));
  EXPECT(Memory == nullptr);
  EXPECT_OK(cudaFree(Memory));
  EXPECT_OK(cudaFreeHost(nullptr));
}

// Adding the padding must not wrap such a size around to a small one.
static void tooManyBytes() {
  void *Memory;
  EXPECT(cudaMalloc(&Memory, ~size_t(0) - 7) != cudaSuccess);
  EXPECT(cudaGetLastError() != cudaSuccess);
}

int main() {
  streamOrdered();
  deviceHeap();
  registered();
  symbolAddress();
  noBytes();
  tooManyBytes();
  waitForKernels();
}
