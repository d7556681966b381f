// A library that was built without the flag may allocate, free and order
// streams. A checked executable sees those calls, however the library finds the
// driver. A checked library in a plain executable does not, and makes allowance.
//
// REQUIRES: gpu
// DEFINE: %{link} = -L%t '-Wl,-rpath,$ORIGIN' -Wl,--allow-shlib-undefined
// RUN: rm -rf %t && mkdir %t
// RUN: %real_clangxx -x c++ -DLIBRARY -I%cuda_root/include -fPIC -shared %s -o %t/libunchecked.so \
// RUN:   -L%cuda_root/lib64 -lcudart_static -L%cuda_root/lib64/stubs -lcuda
// RUN: %clangxx_sanitized -O2 -fPIC -c %s -o %t/main.o
// RUN: %clangxx_sanitized %t/main.o -o %t/checked %{link} -lunchecked
// RUN: %clangxx_sanitized -shared %t/main.o -o %t/libchecked.so %{link} -lunchecked
// RUN: %real_clangxx -o %t/plain %{link} -lchecked
//
// RUN: env CUDASAN_OPTIONS=detect_leaks=1:check_stream_order=2 %run --silent %t/checked
// RUN: %run --exit=1 %t/checked allocated 2>&1 | FileCheck %s --check-prefixes=ALLOCATED,SEEN
// RUN: %run --exit=1 %t/checked cudart 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t/checked symbol 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t/checked dlsym 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t/checked proc-address 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t/checked ordered 2>&1 | FileCheck %s --check-prefix=ORDERED
//
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t/plain
// RUN: %run --exit=1 %t/plain allocated 2>&1 | FileCheck %s --check-prefixes=ALLOCATED,UNSEEN
// RUN: env CUDASAN_OPTIONS=print_stats=1 %run %t/plain ordered 2>&1 | FileCheck %s --check-prefix=HIDDEN
// RUN: env CUDASAN_OPTIONS=check_stream_order=2 %run --exit=1 %t/plain ordered 2>&1 | FileCheck %s --check-prefix=ORDERED

#include <cuda_runtime.h>

#include "../Inputs/Routes.h"
#include "../Inputs/Streams.h"

#include <optional>

/// None stands for the library's own cudart.
using Way = std::optional<Route>;

int *allocateInLibrary(Way By, size_t Count);
void freeInLibrary(Way By, int *Block);
void waitInLibrary(Way By, cudaStream_t Stream);

#ifdef LIBRARY
int *allocateInLibrary(Way By, size_t Count) {
  if (!By)
    return unwritten<int>(Count);
  CUdeviceptr Block;
  EXPECT(FIND(*By, cuMemAlloc)(&Block, Count * sizeof(int)) == CUDA_SUCCESS);
  return reinterpret_cast<int *>(Block);
}

void freeInLibrary(Way By, int *Block) {
  if (!By)
    return EXPECT_OK(cudaFree(Block));
  EXPECT(FIND(*By, cuMemFree)(reinterpret_cast<CUdeviceptr>(Block)) ==
         CUDA_SUCCESS);
}

void waitInLibrary(Way By, cudaStream_t Stream) {
  if (!By)
    return EXPECT_OK(cudaStreamSynchronize(Stream));
  EXPECT(FIND(*By, cuStreamSynchronize)(Stream) == CUDA_SUCCESS);
}
#else
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }

// ALLOCATED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// ALLOCATED: is 0 bytes after the 1024-byte allocation
// SEEN-NEXT: allocated by cuMemAlloc at:
// UNSEEN-NEXT: allocated by unchecked code, and first seen at:
static void allocatedCase(bool Bug) {
  for (const int Count : {16, 1000, 256}) {
    int *Block = allocateInLibrary({}, Count);
    fill<<<1, Count + (Bug && Count == 256)>>>(Block);
    EXPECT(result(Block + Count - 1) == 7);
    freeInLibrary({}, Block);
  }
  // That is no leak.
  freeInLibrary({}, sequence(4));
}

// FREED: ERROR: CudaSanitizer: use-after-free WRITE of size 4
// FREED: freed by cuMemFree at:
// FREED: allocated by cuMemAlloc at:
static void useAndFree(Way By, bool Bug) {
  EXPECT_OK(cudaSetDevice(0));
  int *Block = allocateInLibrary(By, 4);
  fill<<<1, 4>>>(Block);
  EXPECT(result(Block + 3) == 7);
  freeInLibrary(By, Block);
  if (Bug)
    fill<<<1, 4>>>(Block);
}

static void useAndFreeInStreams(Way By, bool Waits) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  EXPECT_OK(cudaMemsetAsync(Block, 0, 16, Using));
  if (Waits)
    waitInLibrary(By, Using);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

// HIDDEN: 1 uses looked unordered
// ORDERED: nothing orders the free after this use
static void orderedCase(bool Bug) {
  if (Bug)
    return useAndFreeInStreams({}, /*Waits=*/false);
  for (const Way By :
       {Way(), Way(Route::Symbol), Way(Route::Dlsym), Way(Route::ProcAddress)})
    useAndFreeInStreams(By, /*Waits=*/true);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"ordered", orderedCase},
                   {"allocated", allocatedCase},
                   {"cudart", [](bool Bug) { useAndFree({}, Bug); }},
                   {"symbol", [](bool Bug) { useAndFree(Route::Symbol, Bug); }},
                   {"dlsym", [](bool Bug) { useAndFree(Route::Dlsym, Bug); }},
                   {"proc-address",
                    [](bool Bug) { useAndFree(Route::ProcAddress, Bug); }}});
}
#endif
