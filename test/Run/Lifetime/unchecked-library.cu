// A library that was built without the flag, with a cudart of its own, may
// allocate, free and order streams.
//
// REQUIRES: gpu
// RUN: rm -rf %t && mkdir %t
// RUN: %real_clangxx -x c++ -DLIBRARY -I%cuda_root/include -fPIC -shared %s -o %t/libunchecked.so -L%cuda_root/lib64 -lcudart_static
// RUN: %clangxx_sanitized -O2 %s -o %t/main -L%t -lunchecked '-Wl,-rpath,$ORIGIN'
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t/main
// RUN: %run --exit=1 %t/main allocated 2>&1 | FileCheck %s --check-prefix=ALLOCATED
// RUN: env CUDASAN_OPTIONS=print_stats=1 %run %t/main ordered 2>&1 | FileCheck %s --check-prefix=HIDDEN
// RUN: env CUDASAN_OPTIONS=check_stream_order=2 %run --exit=1 %t/main ordered 2>&1 | FileCheck %s --check-prefix=ORDERED

#include <cuda_runtime.h>

#include "../Inputs/Streams.h"

int *allocateUnseen(size_t Count);
void freeUnseen(int *Block);
void waitUnseen(cudaStream_t Stream);

#ifdef LIBRARY
int *allocateUnseen(size_t Count) {
  void *Block;
  EXPECT_OK(cudaMalloc(&Block, Count * sizeof(int)));
  return static_cast<int *>(Block);
}
void freeUnseen(int *Block) { EXPECT_OK(cudaFree(Block)); }
void waitUnseen(cudaStream_t Stream) {
  EXPECT_OK(cudaStreamSynchronize(Stream));
}
#else
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }

static void allocatedCase(bool Bug) {
  for (int Count : {16, 1000, 256}) {
    int *Block = allocateUnseen(Count);
    // ALLOCATED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
    // ALLOCATED: is 0 bytes after the 1024-byte allocation
    fill<<<1, Count + (Bug && Count == 256)>>>(Block);
    EXPECT(result(Block + Count - 1) == 7);
    freeUnseen(Block);
  }
  // That is no leak.
  freeUnseen(sequence(4));
}

// HIDDEN: 1 uses looked unordered
// ORDERED: nothing orders the free after this use
static void orderedCase(bool) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  EXPECT_OK(cudaMemsetAsync(Block, 0, 16, Using));
  waitUnseen(Using);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"ordered", orderedCase}, {"allocated", allocatedCase}});
}
#endif
