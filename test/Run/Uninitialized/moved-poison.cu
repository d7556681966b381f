// Data that equals the fill is still data after copies have moved it. Unwritten
// memory that the same copies move is still reported.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init %build_flags %s -o %t
// DEFINE: %{data} = FileCheck %s --check-prefix=DATA --implicit-check-not=ERROR
// RUN: %run %t pieces 2>&1 | %{data}
// RUN: %run %t random 2>&1 | %{data}
// RUN: %run %t uploaded 2>&1 | %{data}
// RUN: %run %t late 2>&1 | %{data}
// RUN: %run %t chain 2>&1 | %{data}
// RUN: %run %t rows 2>&1 | %{data}
// RUN: %run %t graph 2>&1 | %{data}
// RUN: %run %t fetched 2>&1 | %{data}
// RUN: %run %t misaligned 2>&1 | %{data}
// RUN: %run %t many 2>&1 | %{data}
// RUN: %run %t counter 2>&1 | %{data}
// RUN: %run --silent %t host
// RUN: %run --exit=1 %t beside 2>&1 | FileCheck %s --check-prefix=BESIDE
// RUN: %run --exit=1 %t others 2>&1 | FileCheck %s --check-prefix=BESIDE
// RUN: %run --exit=1 %t manyBytes 2>&1 | FileCheck %s --check-prefix=BESIDE
// RUN: %run --exit=1 %t gaps 2>&1 | FileCheck %s --check-prefix=BESIDE

// DATA: WARNING: CudaSanitizer: the program's data may have bytes of the word 0x7ff37fa9
// BESIDE: ERROR: CudaSanitizer: uninitialized READ of size 4
// BESIDE: (element 2 of 32)

#include "../Inputs/Streams.h"

constexpr unsigned Fill = 0x7FF37FA9, Count = 32, Word = sizeof Fill;

template <class T> __global__ void set(T *Place, T Value) { *Place = Value; }
__global__ void copy(unsigned *To, const unsigned *From) { *To = *From; }
__global__ void sum(unsigned *Total, const unsigned *Values) {
  atomicAdd(Total, Values[threadIdx.x]);
}

static unsigned sumOfFour(const unsigned *Values) {
  unsigned *Total = sequence<unsigned>(1);
  sum<<<1, 4>>>(Total, Values);
  return result(Total);
}

/// Element 8 of an array of random bits, which is \p Value.
static unsigned *uploadAmongRandom(unsigned Value) {
  unsigned Host[Count];
  for (unsigned I = 0; I < Count; ++I)
    Host[I] = I == 8 ? Value : (I + 1) * 0x9E3779B9;
  return upload(Host, Count) + 8;
}

/// The fill's word, which a kernel has written among random bits.
static unsigned *amongRandom() {
  unsigned *Place = uploadAmongRandom(0);
  set<<<1, 1>>>(Place, Fill);
  return Place;
}

/// 0, 1, the given word, 3, and so on.
static unsigned *amongSmall(const void *From) {
  unsigned *Values = sequence<unsigned>(Count);
  EXPECT_OK(cudaMemcpy(Values + 2, From, Word, cudaMemcpyDefault));
  return Values;
}

static void expectFillAt(const void *From) {
  EXPECT(sumOfFour(amongSmall(From)) == Fill + 4);
}

static void piecesCase(bool) {
  unsigned short *Halves = unwritten<unsigned short>(2);
  set<unsigned short><<<1, 1>>>(Halves, Fill & 0xFFFF);
  set<unsigned short><<<1, 1>>>(Halves + 1, Fill >> 16);
  expectFillAt(Halves);
}

static void randomCase(bool) { expectFillAt(amongRandom()); }

static void uploadedCase(bool) { expectFillAt(uploadAmongRandom(Fill)); }

// After a kernel has copied unwritten memory.
static void lateCase(bool) {
  unsigned *Values = sequence<unsigned>(Count);
  copy<<<1, 1>>>(unwritten<unsigned>(1), unwritten<unsigned>(1));
  set<<<1, 1>>>(Values, Fill);
  expectFillAt(Values);
}

static void chainCase(bool) {
  unsigned *Pinned;
  EXPECT_OK(cudaMallocHost(&Pinned, Word));
  EXPECT_OK(cudaMemcpyAsync(Pinned, amongSmall(amongRandom()) + 2, Word,
                            cudaMemcpyDefault));
  expectFillAt(Pinned);
}

// The second row of one word lands in element 2.
static void rowsCase(bool) {
  unsigned *Values = sequence<unsigned>(Count), *From = amongRandom() - 4;
  set<<<1, 1>>>(From, 0U);
  EXPECT_OK(cudaMemcpy2D(Values, 2 * Word, From, 4 * Word, Word, 2,
                         cudaMemcpyDefault));
  EXPECT(sumOfFour(Values) == Fill + 4);
}

// The word takes two launches to arrive, against the order of the copies.
static void graphCase(bool) {
  unsigned *Values = sequence<unsigned>(Count), *Stage = sequence<unsigned>(1),
           *From = amongRandom();
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  cudaGraphExec_t Graph = capture(Stream, [&] {
    EXPECT_OK(
        cudaMemcpyAsync(Values + 2, Stage, Word, cudaMemcpyDefault, Stream));
    EXPECT_OK(cudaMemcpyAsync(Stage, From, Word, cudaMemcpyDefault, Stream));
  });
  for (int Round = 0; Round < 2; ++Round)
    EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  EXPECT(sumOfFour(Values) == Fill + 4);
}

static void fetchedCase(bool) {
  unsigned Host;
  EXPECT_OK(cudaMemcpy(&Host, amongRandom(), Word, cudaMemcpyDefault));
  expectFillAt(&Host);
}

// No word of the source equals the fill.
static void misalignedCase(bool) {
  const unsigned Host[] = {Fill << 8, Fill >> 24};
  expectFillAt(reinterpret_cast<char *>(upload(Host, 2)) + 1);
}

// More copies than cudasan keeps apart.
static void copyOften() {
  unsigned *Values = sequence<unsigned>(200);
  for (int I = 1; I < 200; I += 2)
    EXPECT_OK(cudaMemcpy(Values + I, Values, Word, cudaMemcpyDefault));
}

static void manyCase(bool) {
  copyOften();
  expectFillAt(amongRandom());
}

// Data with a byte or two of the fill is common, and hides no whole word.
static void manyBytesCase(bool) {
  copyOften();
  unsigned char *Bytes = unwritten<unsigned char>(Word);
  set<unsigned char><<<1, 1>>>(Bytes, Fill & 0xFF);
  set<unsigned char><<<1, 1>>>(Bytes + 1, Fill >> 8 & 0xFF);
  sumOfFour(amongSmall(unwritten<unsigned>(1)));
}

// A copy of rows from an odd address does not write the gaps between them.
static void gapsCase(bool) {
  unsigned *Values = unwritten<unsigned>(Count);
  EXPECT_OK(cudaMemcpy2D(Values, 16 * Word, sequence<char>(Count) + 1, 2 * Word,
                         2 * Word, 2, cudaMemcpyDefault));
  sum<<<1, 3>>>(sequence<unsigned>(1), Values);
}

static void counterCase(bool) {
  unsigned *Counter = amongSmall(amongRandom()) + 2;
  sum<<<1, 2>>>(Counter, sequence<unsigned>(2));
  EXPECT(result(Counter) == Fill + 1);
}

static void hostCase(bool) {
  unsigned Host[Count];
  EXPECT_OK(cudaMemcpy(Host, amongSmall(amongRandom()), sizeof Host,
                       cudaMemcpyDefault));
  EXPECT(Host[2] + Host[3] == Fill + 3);
}

// One copy moves the fill's word as data, and an unwritten word next to it.
static void besideCase(bool) {
  unsigned *From = unwritten<unsigned>(2), *To = sequence<unsigned>(Count);
  set<<<1, 1>>>(From, Fill);
  EXPECT_OK(cudaMemcpy(To + 1, From, 2 * Word, cudaMemcpyDefault));
  sumOfFour(To);
}

// Data that has been moved elsewhere hides nothing.
static void othersCase(bool) {
  expectFillAt(amongRandom());
  sumOfFour(amongSmall(unwritten<unsigned>(1)));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"pieces", piecesCase},
                   {"random", randomCase},
                   {"uploaded", uploadedCase},
                   {"late", lateCase},
                   {"chain", chainCase},
                   {"rows", rowsCase},
                   {"graph", graphCase},
                   {"fetched", fetchedCase},
                   {"misaligned", misalignedCase},
                   {"many", manyCase},
                   {"manyBytes", manyBytesCase},
                   {"gaps", gapsCase},
                   {"counter", counterCase},
                   {"host", hostCase},
                   {"beside", besideCase},
                   {"others", othersCase}});
}
