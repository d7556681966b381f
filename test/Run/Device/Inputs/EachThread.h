// Runs a lambda in every thread, and compares what it returns with the host's.

#ifndef CUDASAN_TEST_EACHTHREAD_H
#define CUDASAN_TEST_EACHTHREAD_H

#include "../../Inputs/Cases.h"

constexpr unsigned AllLanes = ~0U;

struct Shape {
  dim3 Grid, Block;
  size_t SharedBytes = 0;
  bool IsCooperative = false;
};

template <class F> __global__ void eachThread(long long *Out, F Compute) {
  int Block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int Rank = ((Block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) *
                 blockDim.x +
             threadIdx.x;
  Out[Rank] = Compute(Rank);
}

/// Both lambdas are given a thread's rank in the grid.
template <class F, class G>
void expectEach(Shape In, F Compute, G Expected, int Line = __builtin_LINE()) {
  int Count =
      In.Grid.x * In.Grid.y * In.Grid.z * In.Block.x * In.Block.y * In.Block.z;
  long long *Out;
  EXPECT_OK(cudaMallocManaged(&Out, Count * sizeof *Out));
  EXPECT_OK(cudaMemset(Out, 0x55, Count * sizeof *Out));
  void *Arguments[] = {&Out, &Compute};
  if (In.IsCooperative)
    EXPECT_OK(cudaLaunchCooperativeKernel(eachThread<F>, In.Grid, In.Block,
                                          Arguments, In.SharedBytes));
  else
    eachThread<<<In.Grid, In.Block, In.SharedBytes>>>(Out, Compute);
  expectOk(cudaDeviceSynchronize(), __BASE_FILE__, Line);
  expectOk(cudaGetLastError(), __BASE_FILE__, Line);

  for (int Rank = 0; Rank < Count; ++Rank)
    if (long long Wanted = Expected(Rank); Out[Rank] != Wanted) {
      fprintf(stderr, "%s:%d: thread %d gave %lld, not %lld\n", __BASE_FILE__,
              Line, Rank, Out[Rank], Wanted);
      exit(2);
    }
  EXPECT_OK(cudaFree(Out));
}

/// The sum of the integers from \p First to \p Last.
constexpr int sumFrom(int First, int Last) {
  return (First + Last) * (Last - First + 1) / 2;
}

template <class T = int> T *zeros(size_t Count) {
  T *Device;
  EXPECT_OK(cudaMalloc(&Device, Count * sizeof(T)));
  EXPECT_OK(cudaMemset(Device, 0, Count * sizeof(T)));
  return Device;
}

#endif
