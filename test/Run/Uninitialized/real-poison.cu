// Written data is not reported, even where it equals the word that new memory is
// filled with.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init -fsanitize-cuda-kernel-exclude=unchecked %build_flags %s -o %t
// RUN: %run --silent %t kernel
// RUN: %run --silent %t counter
// RUN: %run --silent %t bytes
// RUN: %run --silent %t completed
// RUN: %run --silent %t lastByte
// RUN: %run --exit=1 %t started 2>&1 | FileCheck %s --check-prefix=STARTED
// RUN: %run --silent %t sweep
// RUN: %run --silent %t host
// RUN: %run --exit=1 %t hostCopy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %run %t hostMany 2>&1 | FileCheck %s --check-prefix=UPLOAD --implicit-check-not=ERROR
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

__global__ void setByte(unsigned *Word, unsigned Byte, unsigned char Value) {
  reinterpret_cast<unsigned char *>(Word)[Byte] = Value;
}

__global__ void completeShared(unsigned *Out, unsigned Byte, unsigned Start,
                               unsigned char Value) {
  __shared__ unsigned Word;
  Word = Start;
  __syncthreads();
  reinterpret_cast<unsigned char *>(&Word)[Byte] = Value;
  __syncthreads();
  *Out = Word * 3;
}

// One byte turns a word of data into the fill's.
static void completedCase(bool) {
  for (unsigned Byte = 0; Byte < 4; ++Byte) {
    const unsigned Start = Fill ^ 1 << 8 * Byte;
    const unsigned char Last = Fill >> 8 * Byte;
    unsigned *ByKernel = upload(&Start, 1), *BySet = upload(&Start, 1);
    setByte<<<1, 1>>>(ByKernel, Byte, Last);
    EXPECT_OK(cudaMemset(reinterpret_cast<char *>(BySet) + Byte, Last, 1));
    EXPECT(sumOf(ByKernel, 1) + sumOf(BySet, 1) == 2 * Fill);
    completeShared<<<1, 1>>>(BySet, Byte, Start, Last);
    EXPECT(result(BySet) == 3 * Fill);
  }
}

// The host's stores of bytes are not seen, and a kernel adds the last.
static void lastByteCase(bool) {
  unsigned *Word;
  EXPECT_OK(cudaMallocManaged(&Word, 32 * sizeof Fill));
  memcpy(Word, &Fill, 3);
  setByte<<<1, 1>>>(Word, 3, Fill >> 24);
  EXPECT(sumOf(Word, 1) == Fill);
}

// The same byte leaves the rest of a new word unwritten.
static void startedCase(bool) {
  unsigned *Word = unwritten<unsigned>(1);
  setByte<<<1, 1>>>(Word, 0, Fill & 0xFF);
  // STARTED: ERROR: CudaSanitizer: uninitialized READ of size 4
  sumOf(Word, 1);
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
  // UPLOAD: WARNING: CudaSanitizer: the program's data may have bytes of the word 0x7ff37fa9
  EXPECT(sumOf(Moved, 4) == 4 * Fill);
}

[[gnu::noinline]] static void count(unsigned *Values, unsigned Count,
                                    unsigned First, unsigned Step) {
  for (unsigned I = 0; I < Count; ++I)
    Values[I] = First + I * Step;
}

[[gnu::noinline]] static void assign(unsigned *To, unsigned Value) {
  *To = Value;
}

// No atomic sum passes through the fill's word here, which could be warned of.
__global__ void sumAlone(unsigned *Total, const unsigned *Values) {
  unsigned Sum = 0;
  for (int I = 0; I < 32; ++I)
    Sum += Values[I];
  *Total = Sum;
}

__managed__ unsigned Variable[32];

// The host puts the word among small numbers: as a constant, and as a result.
static void hostCase(bool) {
  unsigned *Managed, *Pinned;
  EXPECT_OK(cudaMallocManaged(&Managed, 32 * sizeof Fill));
  EXPECT_OK(cudaMallocHost(&Pinned, 32 * sizeof Fill));
  for (unsigned *Values : {+Variable, Managed, Pinned}) {
    count(Values, 32, 0, 0);
    Values[1] = Fill;
    count(Values + 8, 16, Fill, 0);
    unsigned *Total = unwritten<unsigned>(1);
    sumAlone<<<1, 1>>>(Total, Values);
    EXPECT(result(Total) == 17 * Fill);
    EXPECT(Values[1] + 1 == Fill + 1);
  }
}

// What the host has only copied stays unwritten.
static void hostCopyCase(bool) {
  unsigned *Values;
  EXPECT_OK(cudaMallocManaged(&Values, 32 * sizeof Fill));
  count(Values, 31, 0, 1);
  Values[1] = Fill;
  // COPY: (element 3 of 32)
  assign(Values + 3, Values[31]);
  sumOf(Values, 4);
}

// More words than cudasan records one by one.
static void hostManyCase(bool) {
  unsigned *Values;
  EXPECT_OK(cudaMallocManaged(&Values, 512 * sizeof Fill));
  count(Values, 512, Fill, 0);
  EXPECT(sumOf(Values + 480, 32) == 32 * Fill);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"kernel", kernelCase},
                   {"beside", besideCase},
                   {"counter", counterCase},
                   {"bytes", bytesCase},
                   {"completed", completedCase},
                   {"lastByte", lastByteCase},
                   {"started", startedCase},
                   {"sweep", sweepCase},
                   {"host", hostCase},
                   {"hostCopy", hostCopyCase},
                   {"hostMany", hostManyCase},
                   {"upload", uploadCase}});
}
