// What nvcc's optimiser makes of correct code raises no alarm.
//
// REQUIRES: nvcc
// BUILDS: -O3, -G
// RUN: %nvcc_plain -lineinfo %build_flags %s -o %t
// RUN: %run --silent %cudasan_run -fsanitize=cuda %t

#include "../Inputs/Cases.h"

/// Three loads become one of four words.
__global__ void widened(float *Values) {
  __shared__ __align__(16) float Three[3];
  if (threadIdx.x < 3)
    Three[threadIdx.x] = Values[threadIdx.x];
  __syncthreads();
  Values[threadIdx.x] = Three[0] + Three[1] + Three[2];
}

/// All threads load Carry, and then select.
__global__ void speculated(int *Values) {
  __shared__ int Carry;
  if (threadIdx.x == 0)
    Carry = 0;
#pragma unroll 1
  for (int Round = 0; Round < 2; ++Round) {
    int Value = Values[threadIdx.x];
    if (threadIdx.x == 0)
      Value += Carry;
    Values[threadIdx.x] = Value;
    if (threadIdx.x == 0)
      Carry = Value + 1;
    __threadfence_block();
  }
}

struct Record {
  float Unset;
  int Key;
  unsigned Low : 1, High : 1;
};

/// A struct is copied member by member, and a bit-field's neighbours are read.
__global__ void fill(Record *Records, int Bit) {
  Records->Key = 1;
  Records->Low = Bit;
}
__global__ void copy(Record *To, const Record *From) { *To = *From; }
__global__ void use(int *Out, const Record *From) {
  *Out = From->Key + From->Low;
}

int main() {
  float *Reals = sequence<float>(32);
  widened<<<1, 32>>>(Reals);
  EXPECT(result(Reals + 31) == 3);

  int *Values = sequence(64);
  speculated<<<1, 64>>>(Values);
  EXPECT(result(Values) == 1);

  for (const int Bit : {0, 1}) {
    Record *Records = unwritten<Record>(2);
    fill<<<1, 1>>>(Records, Bit);
    copy<<<1, 1>>>(Records + 1, Records);
    use<<<1, 1>>>(Values, Records + 1);
    EXPECT(result(Values) == 1 + Bit);
  }
}
