// A block that mark_fresh hands out again is unwritten. Its neighbours, and
// what is queued on its last tenant, keep their data.
//
// RUN: %clangxx_sanitized -fsanitize=cuda -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t reused 2>&1 | FileCheck %s
// CHECK: uninitialized READ of size 4 in global memory

#include "../Inputs/Streams.h"

#include <cudasan/cudasan.h>

constexpr int N = 32;

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }
__global__ void sum(int *Total, const int *In) {
  // CHECK: #0 sum{{.*}}pools.cu:[[@LINE+1]]
  atomicAdd(Total, In[threadIdx.x]);
}

static void reusedCase(bool Bug) {
  int *Slab = sequence(4 * N), *Totals = sequence(2);
  cudaStream_t Stream = newStream();
  waitForKernels();
  cudasan::mark_dead(Slab, 4 * N * sizeof(int));
  for (const int Tenant : {0, 1}) {
    int *Block = cudasan::mark_fresh(Slab + N, N * sizeof(int), Stream);
    fill<<<1, N - (Bug && Tenant), 0, Stream>>>(Block);
    sum<<<1, N, 0, Stream>>>(Totals + Tenant, Block);
    cudasan::mark_dead(Block, N * sizeof(int));
  }
  EXPECT(Bug || (result(Totals) == N && result(Totals + 1) == N + 1));
}

static void neighboursCase(bool) {
  char *Slab = unwritten<char>(16), Host[8] = {};
  EXPECT_OK(cudaMemset(Slab, 7, 16));
  cudasan::mark_fresh(Slab + 3, 10, nullptr);
  cudasan::mark_live(Slab, 16);
  EXPECT(result(Slab + 2) == 7 && result(Slab + 13) == 7);
  // It ignores memory that is not CUDA's.
  EXPECT(!*cudasan::mark_fresh(Host, sizeof Host, nullptr));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"reused", reusedCase}, {"neighbours", neighboursCase}});
}
