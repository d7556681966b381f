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

__global__ void scale(float *Values, float Given, float Weight) {
  const float Old = *Values;
  *Values = Weight == 0 ? Given : Given + Weight * Old;
}

static void ownNanCase(bool) {
  scale<<<1, 1>>>(unwritten<float>(1), __builtin_nanf(""), 0);
}

__global__ void setEachBit(unsigned *Mask) {
  if (threadIdx.x % 2)
    atomicOr(Mask, 1U << threadIdx.x);
  else
    atomicAnd(Mask, ~(1U << threadIdx.x));
}

static void bitsCase(bool) {
  unsigned *Mask = unwritten<unsigned>(1);
  setEachBit<<<1, 32>>>(Mask);
  twice<<<1, 1>>>(Mask);
  EXPECT(result(Mask) == 0x55555554);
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

// The two halves of the warp meet in different shuffles.
__global__ void broadcast(int *Values) {
  if (threadIdx.x < 16)
    Values[threadIdx.x] = __shfl_sync(~0U, Values[threadIdx.x], 3);
  else
    atomicExch(Values + threadIdx.x, __shfl_sync(~0U, 0, 3));
}

static void divergentCase(bool) {
  int *Values = sequence(32);
  broadcast<<<1, 32>>>(Values);
  EXPECT(result(Values + 20) == 3);
}

// The first lane past the end takes its own value back out.
__global__ void exclusiveScan(int *Out, const int *In, unsigned Count) {
  const int Own = In[threadIdx.x];
  int Sum = Own;
  for (unsigned Step = 1; Step < 32; Step *= 2)
    if (const int Before = __shfl_up_sync(~0U, Sum, Step); threadIdx.x >= Step)
      Sum += Before;
  if (threadIdx.x <= Count)
    Out[threadIdx.x] = Sum - Own;
}

static void scanCase(bool) {
  int *In = unwritten<int>(32), *Out = unwritten<int>(32);
  EXPECT_OK(cudaMemcpy(In, sequence(5), 5 * sizeof(int), cudaMemcpyDefault));
  exclusiveScan<<<1, 32>>>(Out, In, 5);
  EXPECT(result(Out + 5) == 10);
}

__global__ void toggle(Bits *Flags) {
  Flags->Low = 0;
  __syncthreads();
  Flags->Low = !Flags->Low;
}

static void toggledCase(bool) { toggle<<<1, 1>>>(unwritten<Bits>(1)); }

// At -O0, the two loads of the word are not known to be one value.
__global__ void merge(unsigned *Word, unsigned Mask, unsigned *Out) {
#ifdef __OPTIMIZE__
  *Word ^= (*Word ^ 5) & Mask;
  *Out = (*Word & Mask) + 1;
#endif
}

static void mergedCase(bool) {
  merge<<<1, 1>>>(unwritten<unsigned>(1), 0xFFFFF, unwritten<unsigned>(1));
}

__global__ void setColour(uchar4 *Pixel) {
  Pixel->x = Pixel->y = Pixel->z = 127;
}

// The last byte is then written with what the fill had put there.
static void completedCase(bool) {
  uchar4 *Pixel = unwritten<uchar4>(1);
  setColour<<<1, 1>>>(Pixel);
  EXPECT_OK(cudaMemset(Pixel, 127, sizeof *Pixel));
  addParts<<<1, 1>>>(sequence(1), Pixel, reinterpret_cast<short2 *>(Pixel));
}

struct alignas(64) Tagged {
  unsigned char Tag;
  double Value;
};

__global__ void addTags(int *Sum, const Tagged *Records) {
  const Tagged Own = Records[threadIdx.x];
  atomicAdd(Sum, Own.Tag);
}

// With its padding, the tag 169 makes the whole word of the fill. The copies
// have so much padding that some of the notes on them are lost.
static void taggedCase(bool) {
  Tagged *Records;
  EXPECT_OK(cudaMallocManaged(&Records, 256 * sizeof *Records));
  for (int I = 0; I < 256; ++I)
    Records[I].Tag = I % 2 ? 169 : I;
  addTags<<<1, 256>>>(sequence(1), Records);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"padding", paddingCase},
                   {"discarded", discardedCase},
                   {"absorbed", absorbedCase},
                   {"narrow", narrowCase},
                   {"divergent", divergentCase},
                   {"scan", scanCase},
                   {"toggled", toggledCase},
                   {"merged", mergedCase},
                   {"completed", completedCase},
                   {"tagged", taggedCase},
                   {"host", hostCase},
                   {"own NaN", ownNanCase},
                   {"bits", bitsCase}});
}
