// A wgmma's operands are checked over the bytes that their descriptors reach.
//
// REQUIRES: sm_90
// BUILDS: -O1, -O3
// RUN: %clangxx_sanitized %build_flags --no-offload-arch=sm_90 --offload-arch=sm_90a \
// RUN:   %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %run --exit=1 %t swizzled 2>&1 | FileCheck %s --check-prefix=SWIZZLED
// RUN: %run --exit=1 %t transposed 2>&1 | FileCheck %s --check-prefix=TRANSPOSED
// RUN: %run --exit=1 %t narrow 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: %run --exit=1 %t variable 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: %run --exit=1 %t steps 2>&1 | FileCheck %s --check-prefix=STEPS

#include "Inputs/Units.h"

INLINE void fillWithOnes(uint16_t *Operands, int Bytes) {
  for (int I = threadIdx.x; I < Bytes / 2; I += 128)
    Operands[I] = One;
  fenceProxy();
  __syncthreads();
}

// B comes first, and A ends where the launch's shared memory does.
template <int IsTransposed>
__global__ void product(float *Out, int Bytes, int Start, uint64_t Leading,
                        uint64_t Stride, Swizzle Mode) {
  extern __shared__ __align__(1024) uint16_t All[];
  fillWithOnes(All, Bytes);
  float Sums[4] = {};
  multiply<IsTransposed>(Sums, describe(All + Start / 2, Leading, Stride, Mode),
                         describe(All, 128, 128));
  awaitProducts<0>(Sums);
  Out[threadIdx.x] = Sums[0];
}

template <int IsTransposed, int Start, int Size, int Leading, int Stride,
          Swizzle Mode>
static void fitCase(bool Bug) {
  const int Bytes = Start + Size - (Bug ? 16 : 0);
  float *Out = unwritten<float>(128);
  product<IsTransposed>
      <<<1, 128, Bytes>>>(Out, Bytes, Start, Leading, Stride, Mode);
  EXPECT(result(Out + 127) == 16);
}

// PLAIN: out-of-bounds READ of size 2048 in shared memory
// PLAIN: dynamic shared memory 'All'
// SWIZZLED: out-of-bounds READ of size 8096 in shared memory
// TRANSPOSED: out-of-bounds READ of size 2048 in shared memory
// NARROW: out-of-bounds READ of size 2048 in shared memory

// The operand may not run on into the next variable.
__global__ void neighbours(float *Out, uint64_t Stride) {
  __shared__ __align__(128) uint16_t A[64 * 16], B[64 * 16];
  for (int I = threadIdx.x; I < 64 * 16; I += 128)
    A[I] = B[I] = One;
  fenceProxy();
  __syncthreads();
  float Sums[4] = {};
  // VARIABLE: out-of-bounds READ of size 2944 in shared memory
  // VARIABLE: neighbours{{.*}}.cu:[[@LINE+2]]:
  // VARIABLE: 2048-byte shared variable 'A'
  multiply(Sums, describe(A, 128, Stride), describe(B, 128, 128));
  awaitProducts<0>(Sums);
  Out[threadIdx.x] = Sums[0];
}

static void variableCase(bool Bug) {
  float *Out = unwritten<float>(128);
  neighbours<<<1, 128>>>(Out, Bug ? 384 : 256);
  EXPECT(result(Out + 127) == 16);
}

// Descriptors at constant distances share a check, which names the bad one.
__global__ void steps(float *Out, int Bytes, int Start) {
  extern __shared__ __align__(1024) uint16_t All[];
  fillWithOnes(All, Bytes);
  float Sums[4] = {};
  const uint64_t Left = describe(All + Start / 2, 128, 256),
                 Right = describe(All, 128, 128);
  multiply(Sums, Left, Right);
  multiply(Sums, Left - 16, Right);
  // STEPS: out-of-bounds READ of size 2048 in shared memory
  // STEPS: steps{{.*}}.cu:[[@LINE+1]]:
  multiply(Sums, Left + 16, Right);
  awaitProducts<0>(Sums);
  Out[threadIdx.x] = Sums[0];
}

static void stepsCase(bool Bug) {
  constexpr int Start = 1024;
  const int Bytes = Start + 256 + 2048 - (Bug ? 16 : 0);
  float *Out = unwritten<float>(128);
  steps<<<1, 128, Bytes>>>(Out, Bytes, Start);
  EXPECT(result(Out + 127) == 48);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"plain", fitCase<0, 1024, 2048, 128, 256, NoSwizzle>},
       // The last slice along K of rows that have 128 bytes.
       {"swizzled", fitCase<0, 1024 + 96, 8192 - 96, 16, 1024, Swizzle128>},
       {"transposed", fitCase<1, 1024, 2048, 16, 1024, Swizzle128>},
       {"narrow", fitCase<1, 1024, 2048, 256, 1024, Swizzle32>},
       {"variable", variableCase},
       {"steps", stepsCase}});
}
