// Kernels compute what they would if nvcc had built them.
//
// BUILDS: -G, -O2, -O2 -forward-unknown-to-host-compiler -ffast-math
// RUN: %cudasan_nvcc %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

__global__ void roots(float *Values) {
  Values[threadIdx.x] = sqrtf(Values[threadIdx.x]);
}

static void rootsCase(bool) {
  float *Values = sequence<float>(256);
  roots<<<1, 256>>>(Values);
  for (int I = 0; I < 256; ++I) {
    const volatile double Exact = sqrt(static_cast<double>(I));
    EXPECT(result(Values + I) == static_cast<float>(Exact));
  }
}

__global__ void power(float *Value, int Exponent) {
  static_assert(sizeof(std::pow(*Value, 2)) == sizeof(double), "promoted");
  static_assert(sizeof(clock()) == sizeof(clock_t), "as on the host");
#if __CUDA_ARCH__ >= 800
  static_assert(std::is_signed<decltype(__reduce_add_sync(0, -1))>::value, "");
#endif
  *Value = pow(*Value, Exponent);
}

static void powerCase(bool) {
  const float Base = 1.0001F;
  float *Value = upload(&Base, 1);
  power<<<1, 1>>>(Value, 10000);
  EXPECT(result(Value) == static_cast<float>(pow(double{Base}, 10000.0)));
}

// The host's -ffast-math would drop the NaN and flush the denormal.
__global__ void special(unsigned *Bits) {
  Bits[0] = isnan(__uint_as_float(Bits[0]));
  Bits[1] = __float_as_uint(__uint_as_float(Bits[1]) * 2);
}

static void specialCase(bool) {
  const unsigned Start[] = {0x7FC00000, 1};
  unsigned *Bits = upload(Start, 2);
  special<<<1, 1>>>(Bits);
  EXPECT(result(Bits) == 1 && result(Bits + 1) == 2);
}

struct Tile {
  int *Data;
  int Sizes[4];
};

__device__ __noinline__ void fill(const Tile &T) { T.Data[1] = T.Sizes[3]; }

__global__ void useTile(int *Out) {
  __shared__ int Storage[4];
  const Tile Whole = {Storage, {1, 2, 3, 4}};
  int *Halves[] = {Storage, Storage + 1};
  fill(Whole);
  *Out = *Halves[*Out + 1];
}

static void tileCase(bool) {
  int *Out = sequence(1);
  useTile<<<1, 1>>>(Out);
  EXPECT(result(Out) == 4);
}

__global__ void broadcast(int *Counter, int *Out) {
  int Base; // Only the lane that is read sets it.
  if (threadIdx.x == 0)
    Base = atomicAdd(Counter, 5);
  Out[threadIdx.x] = __shfl_sync(~0U, Base, 0);
}

static void broadcastCase(bool) {
  int *Counter = sequence(1), *Out = sequence(32);
  broadcast<<<1, 32>>>(Counter, Out);
  EXPECT(result(Counter) == 5 && result(Out + 31) == 0);
}

__global__ void pun(float *AsFloat, int *AsInt) {
  *AsInt = 0;
  *AsFloat = 1;
  AsInt[1] = *AsInt;
}

static void punCase(bool) {
  int *Words = sequence(2);
  pun<<<1, 1>>>(reinterpret_cast<float *>(Words), Words);
  EXPECT(result(Words + 1) == 0x3F800000);
}

__global__ void convertWide(double *Value) {
  const __int128 Wide = static_cast<__int128>(*Value) * 4;
  *Value = static_cast<double>(Wide);
}

static void wideCase(bool) {
  const double Start = -0x1p100;
  double *Value = upload(&Start, 1);
  convertWide<<<1, 1>>>(Value);
  EXPECT(result(Value) == -0x1p102);
}

__global__ void square(int *Values) { Values[1] = 1U * Values[0] * Values[0]; }

static void overflowCase(bool) {
  const int Start[2] = {0xFFFF};
  int *Values = upload(Start, 2);
  square<<<1, 1>>>(Values);
  const int Root = result(Values);
  EXPECT(result(Values + 1) < 0 && Root * Root < 0);
}

__global__ void swapBytes(unsigned *Word) { *Word = __nv_bswap32(0x01020304); }

static void functionsCase(bool) {
  unsigned *Word = sequence<unsigned>(1);
  swapBytes<<<1, 1>>>(Word);
  EXPECT(result(Word) == 0x04030201 && umin(3, -1) == 3 && llmax(-1, 2) == 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"roots", rootsCase},
                   {"power", powerCase},
                   {"special", specialCase},
                   {"tile", tileCase},
                   {"broadcast", broadcastCase},
                   {"pun", punCase},
                   {"wide", wideCase},
                   {"overflow", overflowCase},
                   {"functions", functionsCase}});
}
