// A kernel with no checks may pass a flag on between two threads of a checked
// one. A wait for the wrong flag is still reported where no such kernel could.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t \
// RUN:   -fsanitize-cuda-kernel-exclude=kns=relay -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t sameStream 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t awaited 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t afterRelay 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t ownGraph 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t noFlag 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t sharedFlag 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race READ
// CHECK: to mend it, {{.*}}wait in this thread for

#include "../Inputs/Flags.h"
#include "../Inputs/Streams.h"

#include <cuda.h>

struct Memory {
  int *Data = zeros(1), *Sent = zeros(1), *Relayed = zeros(1), *Out = zeros(1);
};

/// The report is then the consumer's.
__device__ void letProducerFinish() {
  for (const long long Start = clock64(); clock64() - Start < 200000000;)
    ;
}

__global__ void pass(Memory M, bool Pauses) {
  if (!blockIdx.x) {
    *M.Data = 42;
    __threadfence();
    atomicExch(M.Sent, 1);
    return;
  }
  awaitFlag(M.Relayed);
  if (Pauses)
    letProducerFinish();
  *M.Out = *M.Data;
}

__global__ void relay(Memory M, bool Waits) {
  if (Waits)
    awaitFlag(M.Sent);
  __threadfence();
  atomicExch(M.Relayed, 1);
}
__global__ void relayNothing() {}
__global__ void relayWait(Memory M) { awaitFlag(M.Sent); }

enum Way { RelayLast, RelayFirst, InGraph, ByStream, ByWaitAndSet };

template <Way How> static void besideCase(bool) {
  const Memory M;
  load(relay);
  load(relayWait);
  load(pass);
  cudaStream_t Own = newStream(), Other = newStream();
  auto Relay = [&] { relay<<<1, 1, 0, Other>>>(M, true); };
  cudaGraphExec_t Graph = How == InGraph ? capture(Other, Relay) : nullptr;
  waitForKernels();
  if (How == RelayFirst)
    Relay();
  pass<<<2, 1, 0, Own>>>(M, false);
  if (How == RelayLast)
    Relay();
  if (How == InGraph)
    EXPECT_OK(cudaGraphLaunch(Graph, Other));
  if (How == ByWaitAndSet) {
    relayWait<<<1, 1, 0, Other>>>(M);
    EXPECT_OK(cudaMemsetAsync(M.Relayed, 1, sizeof(int), Other));
  }
  if (How == ByStream)
    EXPECT(!cuStreamWaitValue32(Other, CUdeviceptr(M.Sent), 1, 0) &&
           !cuStreamWriteValue32(Other, CUdeviceptr(M.Relayed), 1, 0));
  EXPECT(result(M.Out) == 42);
}

enum Company { SameStream, Awaited, AfterRelay, OwnGraph, NoFlag };

// The flag is set before the checked kernel starts, and so orders nothing.
template <Company With> static void beforeCase(bool Bug) {
  if (!Bug)
    return;
  if (With == AfterRelay)
    besideCase<RelayLast>(false);
  const Memory M;
  cudaStream_t Own = newStream();
  waitForKernels();
  relay<<<1, 1, 0, With == SameStream ? Own : newStream()>>>(M, false);
  if (With != SameStream)
    waitForKernels();
  if (With == NoFlag)
    relayNothing<<<1, 1, 0, newStream()>>>();
  auto Pass = [&] { pass<<<2, 1, 0, Own>>>(M, true); };
  if (With == OwnGraph)
    EXPECT_OK(cudaGraphLaunch(capture(Own, Pass), Own));
  else
    Pass();
}

__global__ void passInBlock(int *Out, int Awaited) {
  __shared__ int Data, Flags[2];
  if (!threadIdx.x) {
    Flags[0] = 0;
    Flags[1] = 1;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    Data = 42;
    __threadfence();
    atomicExch(&Flags[0], 1);
  } else if (threadIdx.x == 32) {
    awaitFlag(&Flags[Awaited]);
    letProducerFinish();
    *Out = Data;
  }
}

// No other kernel can set a flag in shared memory.
static void sharedFlagCase(bool Bug) {
  const Memory M;
  waitForKernels();
  relay<<<1, 1, 0, newStream()>>>(M, false);
  passInBlock<<<1, 64, 0, newStream()>>>(M.Out, Bug);
  EXPECT(result(M.Out) == 42 || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"relayLast", besideCase<RelayLast>},
                   {"relayFirst", besideCase<RelayFirst>},
                   {"graph", besideCase<InGraph>},
                   {"byStream", besideCase<ByStream>},
                   {"byWaitAndSet", besideCase<ByWaitAndSet>},
                   {"sameStream", beforeCase<SameStream>},
                   {"awaited", beforeCase<Awaited>},
                   {"afterRelay", beforeCase<AfterRelay>},
                   {"ownGraph", beforeCase<OwnGraph>},
                   {"noFlag", beforeCase<NoFlag>},
                   {"sharedFlag", sharedFlagCase}});
}
