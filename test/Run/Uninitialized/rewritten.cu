// A word of which three bytes are written has the fill's byte as its fourth.
// Whoever then stores those same four bytes has written the word, although its
// value has not changed.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init -fno-strict-aliasing %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t word 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t half 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t vector 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t atomic 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t uploaded 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t again 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t same 2>&1 | FileCheck %s
// RUN: %run %t copied 2>&1 | FileCheck %s --check-prefix=COPIED --implicit-check-not=ERROR
// RUN: %run --exit=1 %t copiedBeside 2>&1 | FileCheck %s

// CHECK: ERROR: CudaSanitizer: uninitialized READ of size 4
// CHECK: (element 3 of 8)

#include "../Inputs/Cases.h"

constexpr unsigned Whole = 0x7F030201, Blocks = 32;

__global__ void setBytes(unsigned *Word) {
  reinterpret_cast<unsigned char *>(Word)[threadIdx.x] = threadIdx.x + 1;
}

template <class T> __global__ void setFromMiddle(T *Place, T Value) {
  if (blockIdx.x == Blocks / 2)
    *Place = Value;
}

__global__ void triple(unsigned *Out, const unsigned *Word) {
  *Out = *Word * 3;
}

/// Element 3 of a new array, of which only the last byte is unwritten.
static unsigned *partlyWritten() {
  unsigned *Word = unwritten<unsigned>(8) + 3;
  setBytes<<<1, 3>>>(Word);
  return Word;
}

static void expectWhole(const unsigned *Word) {
  unsigned *Out = unwritten<unsigned>(1);
  triple<<<1, 1>>>(Out, Word);
  EXPECT(result(Out) == Whole * 3);
}

// Each faulty form writes the next element in its place.

static void wordCase(bool Bug) {
  unsigned *Word = partlyWritten();
  setFromMiddle<<<Blocks, 1>>>(Word + Bug, Whole);
  expectWhole(Word);
}

static void halfCase(bool Bug) {
  unsigned *Word = partlyWritten();
  setFromMiddle<unsigned short><<<Blocks, 1>>>(
      reinterpret_cast<unsigned short *>(Word) + 1 + Bug, Whole >> 16);
  expectWhole(Word);
}

static void vectorCase(bool Bug) {
  unsigned *Word = partlyWritten();
  setFromMiddle<<<Blocks, 1>>>(reinterpret_cast<uint4 *>(Word - 3) + Bug,
                               uint4{1, 2, 3, Whole});
  expectWhole(Word);
}

__global__ void exchangeFromMiddle(unsigned *Word) {
  if (blockIdx.x == Blocks / 2)
    atomicExch(Word, Whole);
}

static void atomicCase(bool Bug) {
  unsigned *Word = partlyWritten();
  exchangeFromMiddle<<<Blocks, 1>>>(Word + Bug);
  expectWhole(Word);
}

static void uploadedCase(bool Bug) {
  unsigned *Word = unwritten<unsigned>(8) + 3;
  EXPECT_OK(cudaMemcpy(Word, &Whole, 3, cudaMemcpyHostToDevice));
  setFromMiddle<<<Blocks, 1>>>(Word + Bug, Whole);
  expectWhole(Word);
}

// The word comes back to its value by way of another.
static void againCase(bool Bug) {
  unsigned *Word = partlyWritten();
  setFromMiddle<<<Blocks, 1>>>(Word + Bug, Whole + 1);
  setFromMiddle<unsigned char>
      <<<Blocks, 1>>>(reinterpret_cast<unsigned char *>(Word), 1);
  expectWhole(Word);
}

__global__ void setBytesThenWord(unsigned *Word, unsigned *Rewritten) {
  if (threadIdx.x < 3)
    reinterpret_cast<unsigned char *>(Word)[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  if (threadIdx.x == 0)
    *Rewritten = Whole;
}

// Within one kernel, at whose start no word was partly written.
static void sameCase(bool Bug) {
  unsigned *Word = unwritten<unsigned>(8) + 3;
  setBytesThenWord<<<1, 32>>>(Word, Word + Bug);
  expectWhole(Word);
}

// A copy completes a word's upper half, which leaves no trace on the device.
// COPIED: WARNING: CudaSanitizer: {{.*}} may have been missed
static void copiedCase(bool Runs) {
  constexpr unsigned Completed = 0x7FF30201;
  if (!Runs)
    return;
  for (const unsigned *From :
       {&Completed, static_cast<const unsigned *>(upload(&Completed, 1))}) {
    unsigned *Word = unwritten<unsigned>(8) + 3, *Out = unwritten<unsigned>(1);
    setBytes<<<1, 2>>>(Word);
    EXPECT_OK(cudaMemcpy(Word, From, sizeof *Word, cudaMemcpyDefault));
    triple<<<1, 1>>>(Out, Word);
    EXPECT(result(Out) == Completed * 3);
  }
}

static void copiedBesideCase(bool Bug) {
  unsigned *Word = partlyWritten();
  EXPECT_OK(cudaMemcpy(Word + 1, &Whole, sizeof Whole, cudaMemcpyDefault));
  expectWhole(Word + !Bug);
}

struct alignas(8) Padded {
  float X;
  short Id;
};
__global__ void start(Padded *All) {
  All[threadIdx.x].X = 1;
  All[threadIdx.x].Id = 2;
}
__global__ void step(Padded *To, const Padded *From) {
  Padded Next = From[threadIdx.x];
  ++Next.X;
  To[threadIdx.x] = Next;
}

// Padding that a copy may have completed is only copied, which is no use.
static void paddingCase(bool) {
  Padded *Now = unwritten<Padded>(32), *Next = unwritten<Padded>(32);
  start<<<1, 32>>>(Now);
  for (int Round = 0; Round < 2; ++Round) {
    step<<<1, 32>>>(Next, Now);
    EXPECT_OK(cudaMemcpy(Now, Next, 32 * sizeof *Now, cudaMemcpyDefault));
  }
  EXPECT(result(Now).X == 3);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"same", sameCase},
                   {"word", wordCase},
                   {"half", halfCase},
                   {"vector", vectorCase},
                   {"atomic", atomicCase},
                   {"uploaded", uploadedCase},
                   {"again", againCase},
                   {"padding", paddingCase},
                   {"copied", copiedCase},
                   {"copiedBeside", copiedBesideCase}});
}
