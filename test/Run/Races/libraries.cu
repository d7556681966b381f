// NVIDIA's libraries give right answers and no report under every checker, but
// for the known race in CUB's merge sort that docs/stream-races.md describes.
//
// REQUIRES: gpu, cublas
// RUN: %clangxx_sanitized -fsanitize=cuda -O2 -Wno-pass-failed %s -o %t -lcublas -lcurand
// RUN: echo 'race:kernel:DeviceMergeSortMergeKernel' > %t.supp
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --silent %t

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/device/device_reduce.cuh>
#include <cublas_v2.h>
#include <curand.h>
#include <curand_kernel.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

namespace cg = cooperative_groups;

// Odd, so that the last tile of each algorithm is partial.
constexpr int Count = 30011, Total = Count * (Count - 1) / 2;

struct ByLastDigit {
  __device__ bool operator()(int A, int B) const { return A % 10 < B % 10; }
};

static void mergeSortCase(bool) {
  int *Keys = sequence(Count);
  thrust::stable_sort(thrust::device, Keys, Keys + Count, ByLastDigit());
  EXPECT(result(Keys + 1) == 10 && result(Keys + Count - 1) == Count - 2);
}

static void reduceCase(bool) {
  int *Values = sequence(Count), *Sum = unwritten<int>(1);
  size_t Bytes = 0;
  EXPECT_OK(cub::DeviceReduce::Sum(nullptr, Bytes, Values, Sum, Count));
  EXPECT_OK(cub::DeviceReduce::Sum(unwritten<char>(Bytes), Bytes, Values, Sum,
                                   Count));
  EXPECT(result(Sum) == Total);
}

__global__ void sumByGroups(int *Sum, const int *Values) {
  const int Index = cg::this_grid().thread_rank();
  const auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int OfTile =
      cg::reduce(Tile, Index < Count ? Values[Index] : 0, cg::plus<int>());
  if (Tile.thread_rank() == 0) {
    const cg::coalesced_group Leaders = cg::coalesced_threads();
    const int OfLeaders = cg::reduce(Leaders, OfTile, cg::plus<int>());
    if (Leaders.thread_rank() == 0)
      atomicAdd(Sum, OfLeaders);
  }
  cg::this_thread_block().sync();
}

static void groupsCase(bool) {
  int *Sum = sequence(1);
  sumByGroups<<<Count / 128 + 1, 128>>>(Sum, sequence(Count));
  EXPECT(result(Sum) == Total);
}

__global__ void countBelow(int *Below, const float *Values, float Limit) {
  curandState Random;
  curand_init(1, threadIdx.x, 0, &Random);
  if (Values[threadIdx.x] * curand_uniform(&Random) <= Limit)
    atomicAdd(Below, 1);
}

// Unchecked kernels write what a checked one then reads.
static void closedCase(bool) {
  constexpr int Side = 8, Elements = Side * Side;
  float *Factor = unwritten<float>(Elements),
        *Square = unwritten<float>(Elements);
  curandGenerator_t Random;
  EXPECT(!curandCreateGenerator(&Random, CURAND_RNG_PSEUDO_DEFAULT));
  EXPECT(!curandGenerateUniform(Random, Factor, Elements));
  cublasHandle_t Blas;
  const float One = 1, Zero = 0;
  EXPECT(!cublasCreate(&Blas));
  EXPECT(!cublasSgemm(Blas, CUBLAS_OP_N, CUBLAS_OP_N, Side, Side, Side, &One,
                      Factor, Side, Factor, Side, &Zero, Square, Side));
  int *Below = sequence(1);
  countBelow<<<1, Elements>>>(Below, Square, Side);
  EXPECT(result(Below) == Elements);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"merge-sort", mergeSortCase},
                   {"reduce", reduceCase},
                   {"groups", groupsCase},
                   {"closed", closedCase}});
}
