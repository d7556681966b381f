// Registered memory and that of unchecked code have bounds, though no padding.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %if cpu %{ env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t %}
// RUN: %run --exit=1 %t registered 2>&1 | FileCheck %s --check-prefix=REGISTERED
// RUN: %if cpu %{ %run --exit=1 %t adopted 2>&1 | FileCheck %s --check-prefix=ADOPTED %}
// RUN: %run --exit=1 %t neighbours 2>&1 | FileCheck %s --check-prefix=NEIGHBOURS
// RUN: %if cpu %{ %run --exit=1 %t regrown 2>&1 | FileCheck %s --check-prefix=REGROWN %}
// RUN: %if cpu %{ %run --exit=1 %t unregistered 2>&1 | FileCheck %s --check-prefix=UNREGISTERED %}
// RUN: %if cpu %{ %run --exit=1 %t freed 2>&1 | FileCheck %s --check-prefix=FREED %}

#include "../Inputs/Cases.h"

// On the CPU device the runtime does not see these calls, as it does not see a
// library's in the partial view. On a GPU it sees them in the driver.
extern "C" cudaError_t __real_cudaMalloc(int **, size_t);
extern "C" cudaError_t __real_cudaFree(int *);
extern "C" cudaError_t __real_cudaHostRegister(void *, size_t, unsigned);

static int *allocateUnseen(size_t Count) {
  int *Block;
  EXPECT_OK(__real_cudaMalloc(&Block, Count * sizeof(int)));
  return Block;
}

template <class T> __global__ void fill(T *Out) { Out[threadIdx.x] = 7; }
__global__ void fillBackwards(int *End) { End[-1 - int(threadIdx.x)] = 7; }
__global__ void fillThrough(int **Out) { (*Out)[threadIdx.x] = 7; }

static void registeredCase(bool Bug) {
  alignas(4096) static char Host[3 * 4096];
  char *Start = Host + 4096 - 13;
  // One array, registered in two parts.
  EXPECT_OK(cudaHostRegister(Start, 13, 0));
  EXPECT_OK(cudaHostRegister(Start + 13, 22, 0));
  // REGISTERED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1
  // REGISTERED: is 0 bytes after the 22-byte allocation
  // REGISTERED: allocated by cudaHostRegister at:
  fill<<<1, 35>>>(Start);
  fill<<<1, 22 + Bug>>>(Start + 13);
  waitForKernels();
  EXPECT(Start[0] == 7 && Start[34] == 7);
  EXPECT_OK(cudaHostUnregister(Start));
  EXPECT_OK(cudaHostUnregister(Start + 13));
  EXPECT_OK(cudaHostRegister(Start + 13, 100, 0));
  fill<<<1, 100>>>(Start + 13);
  waitForKernels();
}

static void adoptedCase(bool Bug) {
  int *Block = allocateUnseen(25);
  // ADOPTED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // ADOPTED: is 0 bytes after the 100-byte allocation
  // ADOPTED: allocated by unchecked code, and first seen at:
  // ADOPTED-NEXT: .cu:
  fill<<<1, 25 + Bug>>>(Block);
  EXPECT(result(Block + 24) == 7);
  EXPECT_OK(cudaFree(Block));
}

// The end of each is the start of the next, and there are more than are kept.
static void neighboursCase(bool Bug) {
  int *Blocks[100];
  for (int *&Block : Blocks)
    Block = allocateUnseen(128);
  for (int I = 99; I >= 0; --I)
    fillBackwards<<<1, 128>>>(Blocks[I] + 128);
  // NEIGHBOURS: is 0 bytes after the 12-byte allocation
  fill<<<1, 3 + Bug>>>(allocateUnseen(3));
  waitForKernels();
}

// The larger block reaches the kernel only through memory.
static void regrownCase(bool Bug) {
  int *Small = allocateUnseen(4), **Holder = upload(&Small, 1);
  fill<<<1, 4>>>(Small);
  EXPECT_OK(__real_cudaFree(Small));
  int *Large = allocateUnseen(100);
  EXPECT(Large == Small);
  fillThrough<<<1, 100>>>(Holder);
  // REGROWN: is 0 bytes after the 400-byte allocation
  fill<<<1, 100 + Bug>>>(Large);
  waitForKernels();
  EXPECT_OK(cudaFree(Holder));
}

static void unregisteredCase(bool Bug) {
  static int Host[4];
  EXPECT_OK(cudaHostRegister(Host, sizeof Host, 0));
  // UNREGISTERED: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
  // UNREGISTERED: freed by cudaHostUnregister at:
  // UNREGISTERED-NEXT: #0 unregisteredCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaHostUnregister(Host));
  if (!Bug)
    EXPECT_OK(__real_cudaHostRegister(Host, sizeof Host, 0));
  fill<<<1, 4>>>(Host);
  waitForKernels();
}

static void freedCase(bool Bug) {
  int *Block = allocateUnseen(4);
  fill<<<1, 4>>>(Block);
  EXPECT_OK(__real_cudaFree(Block));
  // FREED: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
  // FREED: freed by unchecked code
  fill<<<1, 4>>>(Bug ? Block : allocateUnseen(4));
  waitForKernels();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"registered", registeredCase},
                   {"adopted", adoptedCase},
                   {"neighbours", neighboursCase},
                   {"regrown", regrownCase},
                   {"unregistered", unregisteredCase},
                   {"freed", freedCase}});
}
