// Special registers, and variables in shared, constant and global memory.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

#define SPECIAL(Name)                                                          \
  [] __device__ {                                                              \
    unsigned Value;                                                            \
    asm volatile("mov.u32 %0, %%" #Name ";" : "=r"(Value));                    \
    return Value;                                                              \
  }()

__host__ __device__ long long digits(dim3 High, dim3 Low) {
  return High.z * 100000 + High.y * 10000 + High.x * 1000 + Low.z * 100 +
         Low.y * 10 + Low.x;
}

static void specialRegisters() {
  const Shape Odd = {{2, 3, 4}, {7, 5, 3}};
  expectEach(
      Odd, [] __device__(int) { return digits(blockIdx, threadIdx); },
      [](int I) {
        int Block = I / 105, Thread = I % 105;
        return digits(dim3(Block % 2, Block / 2 % 3, Block / 6),
                      dim3(Thread % 7, Thread / 7 % 5, Thread / 35));
      });
  expectEach(
      Odd, [] __device__(int) { return digits(gridDim, blockDim); },
      [](int) { return 432357; });
  expectEach(
      Odd, [] __device__(int) { return SPECIAL(laneid) * 100 + warpSize; },
      [](int I) { return I % 105 % 32 * 100 + 32; });
  expectEach(
      Odd, [] __device__(int) { return SPECIAL(lanemask_lt); },
      [](int I) { return (1U << I % 105 % 32) - 1; });
  expectEach(
      {2, 4, 48}, [] __device__(int) { return SPECIAL(dynamic_smem_size); },
      [](int) { return 48; });
  expectEach(
      {200, 1}, [] __device__(int) { return SPECIAL(smid) < SPECIAL(nsmid); },
      [](int) { return true; });
  expectEach(
      {1, 1},
      [] __device__(int) {
        long long Start = clock64();
        __nanosleep(1000);
        return clock64() > Start;
      },
      [](int) { return true; });
}

/// Each instance has an array of its own.
template <class T, int Tag> __device__ __noinline__ T *tile() {
  __shared__ T Tile[64];
  return Tile;
}

extern __shared__ int Dynamic[];
extern __shared__ unsigned char DynamicBytes[];

static int mirror(int I) { return I / 64 * 64 + 63 - I % 64; }

static void sharedVariables() {
  expectEach(
      {100, 64},
      [] __device__(int I) {
        tile<char, 0>()[threadIdx.x] = 1;
        tile<double, 0>()[threadIdx.x] = I;
        tile<double, 1>()[threadIdx.x] = 1000 * I;
        __syncthreads();
        int Other = 63 - threadIdx.x;
        return tile<char, 0>()[Other] + tile<double, 0>()[Other] +
               tile<double, 1>()[Other];
      },
      [](int I) { return 1 + 1001 * mirror(I); });

  // Dynamic arrays all start at one address, apart from the static ones.
  expectEach(
      {100, 64, 64 * sizeof(int)},
      [] __device__(int I) {
        tile<char, 0>()[threadIdx.x] = 7;
        Dynamic[threadIdx.x] = I;
        __syncthreads();
        int Other = 63 - threadIdx.x;
        return DynamicBytes[4 * Other] + 256 * DynamicBytes[4 * Other + 1] +
               tile<char, 0>()[Other];
      },
      [](int I) { return mirror(I) + 7; });

  expectEach(
      {1, 1},
      [] __device__(int) {
        __shared__ __align__(256) char Aligned[3];
        return __cvta_generic_to_shared(Aligned) % 256 +
               reinterpret_cast<size_t>(tile<double, 0>()) % 8;
      },
      [](int) { return 0; });
}

static void sharedAddresses() {
  expectEach(
      {3, 64},
      [] __device__(int I) {
        unsigned Base = __cvta_generic_to_shared(tile<int, 0>());
        asm volatile("st.shared.u32 [%0], %1;" ::"r"(Base + 4 * threadIdx.x),
                     "r"(I)
                     : "memory");
        __syncthreads();
        return *static_cast<int *>(
            __cvta_shared_to_generic(Base + 4 * (63 - threadIdx.x)));
      },
      mirror);

  int *Global = sequence(1);
  expectEach(
      {1, 2},
      [=] __device__(int I) {
        int *Either = I ? tile<int, 0>() : Global;
        return __isShared(Either) * 10 + __isGlobal(Either);
      },
      [](int I) { return I ? 10 : 1; });
}

struct Pair {
  char Tag;
  double Value;
};

__constant__ int Primes[4] = {2, 3, 5, 7};
__constant__ Pair Setting;
__device__ int Squares[4] = {0, 1, 4, 9};
__device__ int *LastSquare = &Squares[3];
__device__ int Zeroed[1000];

static void variables() {
  const Pair Chosen = {'a', 1000};
  EXPECT_OK(cudaMemcpyToSymbol(Setting, &Chosen, sizeof Chosen));
  expectEach(
      {1, 4},
      [] __device__(int I) {
        static int Static[4] = {0, 0, 0, 20000};
        Zeroed[999 - I] += Primes[I] * Squares[I];
        return Zeroed[999 - I] + *LastSquare + Setting.Tag + Setting.Value +
               Static[I]++;
      },
      [](int I) {
        const int Products[] = {0, 3, 20, 20063};
        return Products[I] + 9 + 'a' + 1000;
      });
  int Last;
  EXPECT_OK(
      cudaMemcpyFromSymbol(&Last, Zeroed, sizeof Last, 996 * sizeof Last));
  EXPECT(Last == 63);
}

int main() {
  specialRegisters();
  sharedVariables();
  sharedAddresses();
  variables();
}
