// Thrust's sort and reduction by key, with temporary memory from a cache.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <map>

/// Keeps cudaMalloc out of the kernels' time.
struct Cache {
  using value_type = char;

  char *allocate(std::ptrdiff_t Bytes) {
    char *&Block = Blocks[Bytes];
    if (!Block)
      cudaMalloc(&Block, Bytes);
    return Block;
  }
  void deallocate(char *, size_t) {}

  std::map<std::ptrdiff_t, char *> Blocks;
};

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  const int N = 1 << 25;
  const int *Unsorted = upload(randomInts(N, 1 << 30));
  std::vector<int> Runs = randomInts(N, 32);
  for (int &Key : Runs)
    Key = Key == 0;
  const int *Keys = upload(Runs);
  int *Out = upload(Runs), *Distinct = upload(Runs);
  Cache Temporary;

  Bench.measure("thrustSort", Out, [&] {
    cudaMemcpyAsync(Out, Unsorted, N * sizeof(int), cudaMemcpyDeviceToDevice);
    thrust::sort(thrust::cuda::par(Temporary), Out, Out + N);
  });
  Bench.measure("thrustReduceByKey", Out, [&] {
    thrust::reduce_by_key(thrust::cuda::par(Temporary), Keys, Keys + N, Keys,
                          Distinct, Out);
  });
}
