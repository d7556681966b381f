// Under programmatic dependent launch, a kernel overlaps the one before it until
// its wait.
//
// REQUIRES: sm_90
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t store 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %run --exit=1 %t merge 2>&1 | FileCheck %s --check-prefix=MERGE

#include "Inputs/Buffers.h"

constexpr int N = 64;

template <class... Arguments>
static void launch(void (*Kernel)(Arguments...), bool Overlaps,
                   cudaStream_t Stream, Arguments... Given) {
  cudaLaunchAttribute Attribute = {};
  Attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  Attribute.val.programmaticStreamSerializationAllowed = Overlaps;
  const cudaLaunchConfig_t Config = {1, N, 0, Stream, &Attribute, 1};
  EXPECT_OK(cudaLaunchKernelEx(&Config, Kernel, Given...));
}

__global__ void first(int *Early, int *Late, int *Out) {
  const int Before = Early[threadIdx.x];
  __syncthreads();
  cudaTriggerProgrammaticLaunchCompletion();
  Out[threadIdx.x] = Before + Late[threadIdx.x] + 1;
}

__global__ void second(int *Preloaded, int *Cleared, int *In, int *Out) {
  // LOAD: race READ
  // LOAD: #0 second{{.*}}dependent-launch.cu:[[@LINE+3]]:
  // LOAD: of kernel first writes it
  // LOAD: to mend it, call cudaGridDependencySynchronize() before this access
  const int Weight = Preloaded[threadIdx.x];
  // STORE: race WRITE
  // STORE: #0 second{{.*}}dependent-launch.cu:[[@LINE+2]]:
  // STORE: of kernel first reads it
  Cleared[threadIdx.x] = 0;
  cudaGridDependencySynchronize();
  Out[threadIdx.x] = In[threadIdx.x] + Weight;
}

struct Buffers {
  int *Early = zeros(N), *Late = zeros(N), *Middle = zeros(N),
      *Spare = zeros(N), *Out = zeros(N);

  void run(bool Overlaps, int *Preloaded, int *Cleared) const {
    cudaStream_t Stream = newStream();
    first<<<1, N, 0, Stream>>>(Early, Late, Middle);
    launch(second, Overlaps, Stream, Preloaded, Cleared, Middle, Out);
    waitForKernels();
  }
};

static void loadCase(bool Bug) {
  const Buffers B;
  B.run(true, Bug ? B.Middle : B.Late, B.Spare);
  EXPECT(result(B.Out) == 1 || Bug);
  B.run(false, B.Middle, B.Late);
}

// The first kernel has read Early before its trigger.
static void storeCase(bool Bug) {
  const Buffers B;
  B.run(true, B.Spare, Bug ? B.Late : B.Early);
}

__global__ void partition(int *Starts) { Starts[threadIdx.x] = threadIdx.x; }

// As CUB's kernel of this name did before CCCL 3.1, it reads the partitions
// ahead of its wait. That races, though `partition` has no trigger.
// NOLINTNEXTLINE(readability-identifier-naming)
__global__ void DeviceMergeSortMergeKernel(int *Starts, int *Out, bool Bug) {
  if (Bug)
    Out[threadIdx.x] = Starts[threadIdx.x];
  cudaGridDependencySynchronize();
  Out[threadIdx.x] += Starts[threadIdx.x];
}

// MERGE: even if that one has no trigger
// MERGE: to mend it, build with CCCL 3.1 or later
static void mergeCase(bool Bug) {
  int *Starts = zeros(N), *Out = zeros(N);
  cudaStream_t Stream = newStream();
  partition<<<1, N, 0, Stream>>>(Starts);
  launch(DeviceMergeSortMergeKernel, true, Stream, Starts, Out, Bug);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"load", loadCase}, {"store", storeCase}, {"merge", mergeCase}});
}
