// Prints the time that rounds of allocating, launching and freeing take. Build
// it with and without -fsanitize=cuda-memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Run/Inputs/Streams.h"

#include <chrono>

__global__ void store(int *Out) { *Out = 1; }

template <class Body> static void time(const char *Name, Body Round) {
  constexpr int Rounds = 10000;
  const auto Start = std::chrono::steady_clock::now();
  for (int I = 0; I < Rounds; ++I)
    Round();
  waitForKernels();
  const std::chrono::duration<double, std::micro> Taken =
      std::chrono::steady_clock::now() - Start;
  printf("%-28s %6.1f us\n", Name, Taken.count() / Rounds);
}

int main() {
  cudaStream_t Stream = newStream();
  auto InOrder = [&](size_t Bytes) {
    int *Block = allocateIn(Stream, Bytes / sizeof(int));
    store<<<1, 1, 0, Stream>>>(Block);
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  };
  int *Lasting = sequence(1);
  InOrder(4);
  waitForKernels();

  time("launch", [&] { store<<<1, 1, 0, Stream>>>(Lasting); });
  time("cudaMalloc, 4 KiB", [&] {
    int *Block;
    EXPECT_OK(cudaMalloc(&Block, 4096));
    store<<<1, 1, 0, Stream>>>(Block);
    EXPECT_OK(cudaFree(Block));
  });
  time("cudaMallocAsync, 4 KiB", [&] { InOrder(4096); });
  time("cudaMallocAsync, 1 MiB", [&] { InOrder(1 << 20); });
  cudaGraphExec_t Graph = capture(Stream, [&] { InOrder(4096); });
  time("graph", [&] { EXPECT_OK(cudaGraphLaunch(Graph, Stream)); });
}
