// A breadth-first search by frontiers, over a graph of very uneven degrees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

struct Graph {
  const int *FirstEdge, *Target;
};

__global__ void advance(Graph G, const int *Frontier, int *Next, int *Sizes,
                        int *Depth, int Level) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Sizes[Level];
       I += gridDim.x * blockDim.x) {
    const int From = Frontier[I];
    for (int E = G.FirstEdge[From]; E < G.FirstEdge[From + 1]; ++E)
      if (const int To = G.Target[E];
          Depth[To] < 0 && atomicCAS(&Depth[To], -1, Level) == -1)
        Next[atomicAdd(&Sizes[Level + 1], 1)] = To;
  }
}

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  const int N = 1 << 22, Levels = 16;
  std::vector<int> FirstEdge = {0};
  for (const int Rank : randomInts(N, 256))
    FirstEdge.push_back(FirstEdge.back() + 2 + 256 / (Rank + 1));
  const Graph G = {upload(FirstEdge), upload(randomInts(FirstEdge.back(), N))};
  const std::vector<int> Zeros(N);
  int *Frontiers[] = {upload(Zeros), upload(Zeros)}, *Depth = upload(Zeros);
  std::vector<int> FirstSizes(Levels + 1);
  FirstSizes[0] = 1;
  int *Initial = upload(FirstSizes), *Sizes = upload(FirstSizes);

  Bench.measure("graphSearch", Depth, [&] {
    cudaMemsetAsync(Depth, -1, N * sizeof(int));
    cudaMemsetAsync(Frontiers[0], 0, sizeof(int));
    cudaMemcpyAsync(Sizes, Initial, (Levels + 1) * sizeof(int),
                    cudaMemcpyDeviceToDevice);
    for (int Level = 0; Level < Levels; ++Level)
      advance<<<2048, 256>>>(G, Frontiers[Level % 2], Frontiers[1 - Level % 2],
                             Sizes, Depth, Level);
  });
}
