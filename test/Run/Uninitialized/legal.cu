// Reads of uninitialised memory that are no error.
//
// BUILDS: -O0, -O2, -O2 -ffast-math
// RUN: %clangxx_sanitized -fsanitize=cuda-init %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

struct Padded {
  double Value;
  int Key;
};
struct Bits {
  unsigned Low : 1, High : 3;
};

__global__ void fillMembers(Padded *Record, Bits *Flags) {
  Record->Value = 1;
  Record->Key = 2;
  Flags->Low = 1;
}

__global__ void copyWhole(Padded *To, const Padded *From, const Bits *Flags) {
  Padded Copy = *From;
  Copy.Key += Flags->Low;
  *To = Copy;
}

__global__ void copyPartlySet(Padded *To) {
  Padded Own;
  Own.Key = 1;
  *To = Own;
}

static void paddingCase(bool) {
  copyPartlySet<<<1, 1>>>(unwritten<Padded>(1));
  Padded *From = unwritten<Padded>(1), *To = unwritten<Padded>(1);
  Bits *Flags = unwritten<Bits>(1);
  fillMembers<<<1, 1>>>(From, Flags);
  copyWhole<<<1, 1>>>(To, From, Flags);
  EXPECT(result(To).Key == 3);
}

template <class T>
__global__ void discard(T *Out, const T *In, unsigned Valid) {
  __shared__ T Tile[8];
  const bool IsValid = threadIdx.x < Valid;
  Tile[threadIdx.x] = In[threadIdx.x] * 2;
  __syncthreads();
  const T Loaded = In[threadIdx.x], Staged = Tile[threadIdx.x];
  T Sometimes;
  if (IsValid)
    Sometimes = Loaded + Staged;
  Out[threadIdx.x] = IsValid ? Loaded : 0;
  if (IsValid && Staged > 0)
    Out[threadIdx.x] += Sometimes;
}

template <class T> static void discardAs() {
  T *In = unwritten<T>(8), *Out = unwritten<T>(8);
  EXPECT_OK(cudaMemcpy(In, sequence<T>(4), 4 * sizeof(T), cudaMemcpyDefault));
  discard<<<1, 8>>>(Out, In, 4);
  EXPECT(result(Out + 3) == 12);
}

static void discardedCase(bool) {
  discardAs<int>();
  discardAs<float>();
}

__global__ void masked(int *Out, const int *In, int Mask) {
  *Out = (*In & Mask) + *In * Mask;
}

static void absorbedCase(bool) {
  int *Out = unwritten<int>(1);
  masked<<<1, 1>>>(Out, unwritten<int>(1), 0);
  EXPECT(result(Out) == 0);
}

template <class T> __global__ void twice(T *Values) {
  Values[threadIdx.x] *= 2;
}

static void hostCase(bool) {
  float *Managed;
  EXPECT_OK(cudaMallocManaged(&Managed, sizeof *Managed));
  memset(Managed, 0xFF, sizeof *Managed);
  twice<<<1, 1>>>(Managed);
}

static void randomCase(bool) {
  // The second is the value that marks new memory.
  const unsigned Keys[] = {0x9E3779B9, 0x7FF3A5C9, 0x3C6EF372, 0xDAA66D2B};
  twice<<<1, 4>>>(upload(Keys, 4));
}

__global__ void addParts(int *Sum, const uchar4 *Bytes, const short2 *Halves) {
  const uchar4 Four = Bytes[threadIdx.x];
  const short2 Two = Halves[threadIdx.x];
  *Sum = Four.x + Four.y + Four.z + Four.w + Two.x + Two.y;
}

// Their checks load whole words, which must not change the parts.
static void narrowCase(bool) {
  const uchar4 Four = {1, 2, 4, 8};
  const short2 Two = {16, 32};
  int *Sum = unwritten<int>(1);
  addParts<<<1, 1>>>(Sum, upload(&Four, 1), upload(&Two, 1));
  EXPECT(result(Sum) == 63);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"padding", paddingCase},
                   {"discarded", discardedCase},
                   {"absorbed", absorbedCase},
                   {"narrow", narrowCase},
                   {"host", hostCase},
                   {"random", randomCase}});
}
