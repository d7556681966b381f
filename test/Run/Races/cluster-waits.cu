// Warps may wait for their cluster on different sides of a block's barriers.
//
// REQUIRES: sm_90 || sm_100 || sm_120
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t after 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t unclustered 2>&1 | FileCheck %s --check-prefix=EARLY
// CHECK: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

__device__ void arrive() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
}
__device__ void wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Outside a cluster, ptxas has the wait be a __syncthreads.
template <class... Types>
static void launchCluster(void (*Kernel)(Types...), Types... Arguments) {
  cudaLaunchAttribute Pair = {cudaLaunchAttributeClusterDimension};
  Pair.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t Config = {2, 64, 0, nullptr, &Pair, 1};
  EXPECT_OK(cudaLaunchKernelEx(&Config, Kernel, Arguments...));
}

__global__ void waitApart(int *Out) {
  __shared__ int Values[32];
  arrive();
  if (threadIdx.x < 32) {
    wait();
    Values[threadIdx.x] = 1;
  }
  __syncthreads();
  if (threadIdx.x >= 32)
    Out[blockIdx.x * 32 + threadIdx.x - 32] = Values[threadIdx.x - 32];
  __syncthreads();
  if (threadIdx.x >= 32)
    wait();
}

static void apartCase(bool) {
  int *Out = sequence(64);
  launchCluster(waitApart, Out);
  EXPECT(result(Out + 31) == 1);
}

// The CPU device lets other threads run while one polls.
__device__ volatile int NeverSet;

__global__ void writeLate(int *Out) {
  __shared__ int Values[32];
  arrive();
  if (threadIdx.x < 32) {
    wait();
    for (int Round = 0; Round < 100 && !NeverSet; ++Round)
      __nanosleep(10000);
    Values[threadIdx.x] = 1;
  }
  __syncthreads();
  if (threadIdx.x >= 32) {
    // EARLY: uninitialized READ of size 4 in shared memory
    // EARLY: #0 writeLate{{.*}}cluster-waits.cu:[[@LINE+1]]:
    Out[blockIdx.x * 32 + threadIdx.x - 32] = Values[threadIdx.x - 32] + 1;
    wait();
  }
}

// Without a cluster, the first warp's wait lets the second past its
// __syncthreads, and it does read too early.
static void unclusteredCase(bool Bug) {
  if (Bug)
    writeLate<<<1, 64>>>(sequence(32));
  else
    launchCluster(writeLate, sequence(64));
}

// What follows the wait is checked as usual.
__global__ void exchangeAfter(int *Out, bool Bug) {
  __shared__ int Values[64];
  if (!Bug)
    Values[threadIdx.x] = 1;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (Bug)
    Values[threadIdx.x] = 1;
  Out[blockIdx.x * 64 + threadIdx.x] = Values[threadIdx.x ^ 32];
}

static void afterCase(bool Bug) {
  launchCluster(exchangeAfter, sequence(128), Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"apart", apartCase},
                   {"unclustered", unclusteredCase},
                   {"after", afterCase}});
}
