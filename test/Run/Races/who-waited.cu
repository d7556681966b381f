// A hand-off orders only the threads that take part, and only the accesses before
// its release. Each report says what would mend the race.
//
// REQUIRES: sm_90 || sm_100 || sm_120
// BUILDS: -O0, -O2 -fsanitize=cuda
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t late 2>&1 | FileCheck %s --check-prefix=FENCE
// RUN: %run --exit=1 %t flag 2>&1 | FileCheck %s --check-prefix=WAIT
// RUN: %run --exit=1 %t cluster 2>&1 | FileCheck %s --check-prefix=SCOPE
// RUN: %run --exit=1 %t shuffle 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t ring 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t rounds 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: %run --exit=1 %t long 2>&1 | FileCheck %s --check-prefix=WARP
// RUN: %run --exit=1 %t update 2>&1 | FileCheck %s --check-prefix=UPDATE
// RUN: %run --exit=1 %t poll 2>&1 | FileCheck %s --check-prefix=POLL
// CHECK: ERROR: CudaSanitizer: race
// FENCE: to mend it, put a __threadfence() after the other thread's access
// WAIT: to mend it, wait in this thread for the flag
// SCOPE: to mend it, use __threadfence() in the other thread: the scope
// BLOCK: to mend it, put a {{barrier|__syncthreads\(\)}} between
// WARP: to mend it, put a __syncwarp() between
// UPDATE: to mend it, use an atomic
// POLL: make both accesses atomic

#include "../Inputs/Flags.h"

enum Mistake { None, WritesAfterFence, AwaitsEarlierFlag, FencesCluster };

// With no cluster launch, each block is its own cluster.
__global__ void pass(int *Data, int *Flags, int *Out, Mistake Made) {
  if (blockIdx.x) {
    awaitFlag(Flags + (Made != AwaitsEarlierFlag));
    // Lets the producer finish, so that the report is the consumer's.
    for (const long long Start = clock64();
         Made && clock64() - Start < 200000000;)
      ;
    *Out = *Data;
    return;
  }
  __threadfence();
  atomicExch(Flags, 1);
  if (Made != WritesAfterFence)
    *Data = 42;
  if (Made == FencesCluster)
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
  else
    __threadfence();
  if (Made == WritesAfterFence)
    *Data = 42;
  atomicExch(Flags + 1, 1);
}

template <Mistake Made> void passCase(bool Bug) {
  int *Out = zeros(1);
  pass<<<2, 1>>>(zeros(1), zeros(2), Out, Bug ? Made : None);
  EXPECT(result(Out) == 42 || Bug);
}

// One lane's wait serves the lanes that it tells.
__global__ void tellWarp(int *Data, int *Flag, int *Out, bool Bug) {
  if (!blockIdx.x) {
    Data[threadIdx.x] = 42;
    __threadfence();
    if (__all_sync(~0U, 1) && !threadIdx.x)
      atomicExch(Flag, 1);
    return;
  }
  if (!threadIdx.x)
    awaitFlag(Flag);
  if (Bug || __shfl_sync(~0U, 1, 0))
    Out[threadIdx.x] = Data[threadIdx.x];
}

static void shuffleCase(bool Bug) {
  int *Out = zeros(32);
  tellWarp<<<2, 32>>>(zeros(32), zeros(1), Out, Bug);
  EXPECT(result(Out + 31) == 42 || Bug);
}

struct Barrier {
  __device__ unsigned address() { return __cvta_generic_to_shared(&State); }
  __device__ void start() {
    asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(address())
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address())
                 : "memory");
  }
  __device__ void wait(int Phase) {
    await([=] {
      int Done = 0;
      asm volatile(
          "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2;"
          "selp.b32 %0, 1, 0, p; }"
          : "=r"(Done)
          : "r"(address()), "r"(Phase % 2)
          : "memory");
      return Done;
    });
  }
  uint64_t State;
};

// After many right rounds, the consumer frees one slot before it has read it.
__global__ void ring(int *Out, int BadRound) {
  constexpr int Stages = 2, Rounds = 40;
  __shared__ int Slots[Stages][32];
  __shared__ Barrier Full[Stages], Empty[Stages];
  const unsigned Lane = threadIdx.x % 32;
  if (threadIdx.x < Stages)
    Full[threadIdx.x].start(), Empty[threadIdx.x].start();
  __syncthreads();
  for (int Round = 0; Round < Rounds; ++Round) {
    const int Stage = Round % Stages, Phase = Round / Stages;
    if (threadIdx.x < 32) {
      if (Phase)
        Empty[Stage].wait(Phase - 1);
      Slots[Stage][Lane] = Round;
      Full[Stage].arrive();
      continue;
    }
    Full[Stage].wait(Phase);
    if (Round == BadRound)
      Empty[Stage].arrive();
    Out[Lane] += Slots[Stage][31 - Lane];
    if (Round != BadRound)
      Empty[Stage].arrive();
  }
}

static void ringCase(bool Bug) {
  int *Out = zeros(32);
  ring<<<1, 64>>>(Out, Bug ? 30 : -1);
  EXPECT(result(Out) == 780 || Bug);
}

// One round of a named barrier does not stand for the next.
__global__ void namedRounds(int *Out, bool Bug) {
  __shared__ int Values[64];
  for (int Round = 0; Round < 3; ++Round) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    Values[threadIdx.x] = Round;
    if (!Bug || Round != 1)
      asm volatile("bar.sync 1, 64;" ::: "memory");
    Out[threadIdx.x] += Values[threadIdx.x ^ 32];
  }
}

static void roundsCase(bool Bug) { namedRounds<<<1, 64>>>(zeros(64), Bug); }

__global__ void manyWarpBarriers(int *Values, int *Out, bool Bug) {
  for (int Round = 0; Round < 5000; ++Round)
    __syncwarp();
  Values[threadIdx.x] = 1;
  if (!Bug)
    __syncwarp();
  Out[threadIdx.x] = Values[threadIdx.x ^ 1];
}

static void longCase(bool Bug) {
  manyWarpBarriers<<<1, 32>>>(zeros(32), zeros(32), Bug);
}

// Blocks may take turns through a volatile word, but not all add to it at once.
__global__ void count(volatile int *Turn) {
  await([=] { return *Turn == blockIdx.x; });
  *Turn += 1;
}

__global__ void countAtOnce(volatile int *Total) { *Total += 1; }

static void updateCase(bool Bug) {
  int *Total = zeros(1);
  Bug ? countAtOnce<<<4, 1>>>(Total) : count<<<4, 1>>>(Total);
  EXPECT(result(Total) == 4 || Bug);
}

template <class Stored> __global__ void poll(int *Flag, int *Out) {
  if (blockIdx.x)
    *Out = *static_cast<volatile int *>(Flag);
  else
    *static_cast<Stored *>(Flag) = 1;
}

static void pollCase(bool Bug) {
  (Bug ? poll<int> : poll<volatile int>)<<<2, 1>>>(zeros(1), zeros(1));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"late", passCase<WritesAfterFence>},
                   {"flag", passCase<AwaitsEarlierFlag>},
                   {"cluster", passCase<FencesCluster>},
                   {"shuffle", shuffleCase},
                   {"ring", ringCase},
                   {"rounds", roundsCase},
                   {"long", longCase},
                   {"update", updateCase},
                   {"poll", pollCase}});
}
