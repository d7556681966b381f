// Written data is not reported, even where it equals the word that new memory is
// filled with.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init -fsanitize-cuda-kernel-exclude=unchecked %build_flags %s -o %t
// RUN: %run --silent %t kernel
// RUN: %run --silent %t counter
// RUN: %run --silent %t bytes
// RUN: %run --silent %t sweep
// RUN: %run %t moved 2>&1 | FileCheck %s --check-prefix=UPLOAD --implicit-check-not=ERROR
// RUN: %run --exit=1 %t beside 2>&1 | FileCheck %s --check-prefix=BESIDE
// RUN: %run %t upload 2>&1 | FileCheck %s --check-prefix=UPLOAD --implicit-check-not=ERROR

#include "../Inputs/Cases.h"

constexpr unsigned Fill = 0x7FF37FA9;

template <class T> __global__ void fill(T *Values, T First, T Step) {
  Values[threadIdx.x] = First + threadIdx.x * Step;
}
__global__ void unchecked(unsigned *Values) {
  Values[threadIdx.x] = Fill - 16 + threadIdx.x;
}

template <class T> __global__ void sum(unsigned *Total, const T *Values) {
  __shared__ T Tile[32];
  Tile[threadIdx.x] = Values[threadIdx.x];
  __syncthreads();
  atomicAdd(Total, Tile[blockDim.x - 1 - threadIdx.x]);
}

template <class T> static unsigned sumOf(const T *Values, unsigned Count) {
  unsigned *Total = sequence<unsigned>(1);
  sum<<<1, Count>>>(Total, Values);
  return result(Total);
}

static void kernelCase(bool) {
  unsigned *Values = unwritten<unsigned>(32);
  fill<<<1, 32>>>(Values, Fill, 0U);
  EXPECT(sumOf(Values, 32) == 32 * Fill);
  EXPECT(result(Values) + 1 == Fill + 1);
}

// That does not hide what is unwritten.
static void besideCase(bool) {
  unsigned *Values = unwritten<unsigned>(32);
  fill<<<1, 31>>>(Values, Fill, 0U);
  // BESIDE: (element 31 of 32)
  sumOf(Values, 32);
}

__global__ void increment(unsigned *Counter) { atomicAdd(Counter, 1); }

static void counterCase(bool) {
  const unsigned Start = Fill - 40;
  unsigned *Counter = upload(&Start, 1);
  increment<<<4, 32>>>(Counter);
  EXPECT(result(Counter) == Start + 128);
}

// Each value of a last byte, from each kind of writer.
static void bytesCase(bool) {
  for (const unsigned char Last : {0xA9, 0x7F, 0xF3})
    for (unsigned Count = 1; Count <= 8; ++Count) {
      unsigned char *ByKernel = unwritten<unsigned char>(32),
                    *BySet = unwritten<unsigned char>(32);
      EXPECT_OK(cudaMemset(BySet + Count - 1, Last, 1));
      EXPECT_OK(cudaMemset(BySet, Last, Count - 1));
      fill<unsigned char><<<1, Count>>>(ByKernel, Last, 0);
      EXPECT(sumOf(ByKernel, Count) + sumOf(BySet, Count) == 2 * Count * Last);
    }
  unsigned char *ByHost;
  EXPECT_OK(cudaMallocManaged(&ByHost, 32));
  memset(ByHost, 1, 4);
  ByHost[4] = 0xA9;
  EXPECT(sumOf(ByHost, 5) == 4 + 0xA9);
}

// Every bit pattern in turn, as a test of a maths function has them.
static void sweepCase(bool) {
  unsigned Host[32], *ByLibrary = unwritten<unsigned>(32), *Managed;
  EXPECT_OK(cudaMallocManaged(&Managed, sizeof Host));
  for (unsigned I = 0; I < 32; ++I)
    Managed[I] = Host[I] = Fill - 16 + I;
  unchecked<<<1, 32>>>(ByLibrary);
  for (const unsigned *Values : {upload(Host, 32), ByLibrary, Managed})
    EXPECT(sumOf(Values, 32) == 32 * Fill - 16);
}

// Such data cannot be told from unwritten memory once a copy has moved it.
static void uploadCase(bool) {
  const unsigned Host[] = {Fill, Fill, Fill, Fill};
  unsigned *Moved = unwritten<unsigned>(4);
  EXPECT_OK(cudaMemcpy(Moved, upload(Host, 4), sizeof Host, cudaMemcpyDefault));
  // UPLOAD: WARNING: CudaSanitizer: the program's data has the word 0x7ff37fa9
  EXPECT(sumOf(Moved, 4) == 4 * Fill);
}

// The same holds of one such word that a kernel has put among small numbers.
static void movedCase(bool) {
  unsigned *Values = sequence<unsigned>(32), *Moved = unwritten<unsigned>(32);
  fill<<<1, 1>>>(Values, Fill, 0U);
  EXPECT_OK(cudaMemcpy(Moved, Values, 32 * sizeof Fill, cudaMemcpyDefault));
  EXPECT(sumOf(Moved, 4) == Fill + 6);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"kernel", kernelCase},
                   {"beside", besideCase},
                   {"counter", counterCase},
                   {"bytes", bytesCase},
                   {"sweep", sweepCase},
                   {"moved", movedCase},
                   {"upload", uploadCase}});
}
