// Block barriers, atomics, fences, and threads that spin until others act.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

static void blockBarriers() {
  // A value moves one thread along in each round.
  expectEach(
      {5, 1000},
      [] __device__(int I) {
        __shared__ int Ring[1000];
        for (int Round = 0; Round < 7; ++Round) {
          Ring[threadIdx.x] = I;
          __syncthreads();
          I = Ring[(threadIdx.x + 1) % 1000];
          __syncthreads();
        }
        return I;
      },
      [](int I) { return I / 1000 * 1000 + (I + 7) % 1000; });

  expectEach(
      {3, 70},
      [] __device__(int I) {
        int Count = __syncthreads_count(I % 7 == 0);
        int All = __syncthreads_and(I != 69);
        int Any = __syncthreads_or(I == 70);
        return 100 * Count + 10 * All + Any;
      },
      [](int I) { return 1000 + 10 * (I >= 70) + (I / 70 == 1); });
}

// A barrier does not wait for threads that have exited.
__global__ void leaveEarly(int *Out, unsigned First, unsigned Last) {
  __shared__ int Values[128];
  if (threadIdx.x < First || threadIdx.x > Last)
    return;
  Values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Values[First + Last - threadIdx.x];
}

static void earlyExit() {
  for (int2 Stay : {int2{0, 39}, int2{70, 127}, int2{33, 34}}) {
    int *Out = zeros(128);
    leaveEarly<<<1, 128>>>(Out, Stay.x, Stay.y);
    EXPECT(result(Out + Stay.x) == Stay.y && result(Out + Stay.y) == Stay.x);
  }
}

// The last warp feeds the first. The one between takes no part.
static void namedBarriers() {
  expectEach(
      {2, 96},
      [] __device__(int) {
        __shared__ int Slots[32];
        int Warp = threadIdx.x / 32, Lane = threadIdx.x % 32, Sum = 0;
        for (int Round = 1; Round <= 5; ++Round) {
          if (Warp == 2) {
            Slots[Lane] = Round * Lane;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
          } else if (Warp == 0) {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            Sum += Slots[31 - Lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
          }
        }
        return Sum;
      },
      [](int I) { return I % 96 < 32 ? 15 * (31 - I % 96) : 0; });
}

struct Totals {
  int Sum, Difference, Least, Most, ViaShared;
  unsigned Or, And, Xor, Up, Down;
  unsigned long long Wide, ViaSwap;
  float Single;
  double Double;
};

__global__ void accumulate(Totals *T) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&T->Sum, I);
  atomicSub(&T->Difference, 2);
  atomicMin(&T->Least, 5 - I);
  atomicMax(&T->Most, I - 5);
  atomicOr(&T->Or, 1U << I % 20);
  atomicAnd(&T->And, ~(1U << I % 20));
  atomicXor(&T->Xor, I + 1);
  atomicInc(&T->Up, 6);
  atomicDec(&T->Down, 6);
  atomicAdd_system(&T->Wide, 1ULL << 32);
  atomicAdd(&T->Single, 0.5f);
  atomicAdd(&T->Double, 0.25);
  if (threadIdx.x % 32 == 0)
    for (unsigned long long Seen = 0, Old = 1; Seen != Old;) {
      Old = Seen;
      Seen = atomicCAS(&T->ViaSwap, Old, Old + 3);
    }

  __shared__ int Count;
  if (threadIdx.x == 0)
    Count = 0;
  __syncthreads();
  if (atomicAdd_block(&Count, 1) == blockDim.x - 1)
    atomicAdd(&T->ViaShared, atomicExch(&Count, 0));
}

static void atomics() {
  const int N = 256 * 128;
  Totals T = {};
  T.And = ~0U;
  Totals *Device = upload(&T, 1);
  accumulate<<<256, 128>>>(Device);
  T = result(Device);
  EXPECT(T.Sum == sumFrom(0, N - 1) && T.Difference == -2 * N);
  EXPECT(T.Least == 6 - N && T.Most == N - 6);
  EXPECT(T.Or == 0xfffff && T.And == 0xfff00000 && T.Xor == N);
  EXPECT(T.Up == N % 7 && T.Down == 7 - N % 7);
  EXPECT(T.Wide == 1ULL * N << 32 && T.ViaSwap == N / 32 * 3);
  EXPECT(T.Single == N * 0.5f && T.Double == N * 0.25 && T.ViaShared == N);
}

// The block that finishes last adds up what the others have published.
__global__ void sumOfBlocks(volatile int *Parts, unsigned *Done, int *Sum) {
  __shared__ bool IsLast;
  if (threadIdx.x == 0) {
    Parts[blockIdx.x] = blockIdx.x + 1;
    __threadfence();
    IsLast = atomicInc(Done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  for (unsigned I = threadIdx.x; IsLast && I < gridDim.x; I += blockDim.x)
    atomicAdd(Sum, Parts[I]);
}

static void fences() {
  int *Sum = zeros(1);
  sumOfBlocks<<<1000, 32>>>(zeros(1000), zeros<unsigned>(1), Sum);
  EXPECT(result(Sum) == sumFrom(1, 1000));
}

/// Returns once \p Turns others have had their turn.
__device__ int takeTurn(volatile int *Taken, int Turns) {
  while (*Taken != Turns) {
  }
  *Taken = Turns + 1;
  return Turns;
}

// Each waits for one that a plain loop over the threads would run later.
static void spinWaits() {
  // Lanes, and then warps.
  for (int Stride : {1, 32})
    expectEach(
        {2, 32 * Stride},
        [=] __device__(int) {
          __shared__ int Taken;
          if (threadIdx.x == 0)
            Taken = 0;
          __syncthreads();
          if (threadIdx.x % Stride == 0)
            takeTurn(&Taken, 31 - threadIdx.x / Stride);
          __syncthreads();
          return Taken;
        },
        [](int) { return 32; });

  int *Taken = zeros(1);
  expectEach(
      {24, 1, 0, true},
      [=] __device__(int I) { return takeTurn(Taken, 23 - I); },
      [](int I) { return 23 - I; });
  EXPECT(result(Taken) == 24);

  // CUDA does not promise that these blocks run together, hence the bound. Any
  // GPU has room for them, and programs rely on it.
  int *Arrived = zeros(1);
  expectEach(
      {8, 1},
      [=] __device__(int) {
        atomicAdd(Arrived, 1);
        for (long long End = clock64() + 20'000'000'000;
             atomicAdd(Arrived, 0) < 8;)
          if (clock64() > End)
            return false;
        return true;
      },
      [](int) { return true; });

  // Blocks that have a ticket are running, so any number may wait in line.
  int *Tickets = zeros(1), *Served = zeros(1);
  expectEach(
      {500, 1},
      [=] __device__(int) {
        return takeTurn(Served, atomicAdd(Tickets, 1)) < 500;
      },
      [](int) { return true; });
  EXPECT(result(Served) == 500);
}

__global__ void countUnderLock(int *Lock, volatile int *Count) {
  while (atomicCAS(Lock, 0, 1) != 0) {
  }
  __threadfence();
  int Old = *Count;
  __nanosleep(10);
  *Count = Old + 1;
  __threadfence();
  atomicExch(Lock, 0);
}

static void lock() {
  int *Count = zeros(1);
  countUnderLock<<<8, 64>>>(zeros(1), Count);
  EXPECT(result(Count) == 8 * 64);
}

int main() {
  blockBarriers();
  earlyExit();
  namedBarriers();
  atomics();
  fences();
  spinWaits();
  lock();
}
