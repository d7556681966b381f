// A bulk copy is an access that lasts until its own wait.
//
// REQUIRES: sm_90
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t refill 2>&1 | FileCheck %s --check-prefix=REFILL
// RUN: %run --exit=1 %t older 2>&1 | FileCheck %s --check-prefix=OLDER
// RUN: %run --exit=1 %t unshared 2>&1 | FileCheck %s --check-prefix=UNSHARED
// RUN: %run --exit=1 %t unfenced 2>&1 | FileCheck %s --check-prefix=UNFENCED
// RUN: %run --exit=1 %t early 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %run --exit=1 %t unawaited 2>&1 | FileCheck %s --check-prefix=UNAWAITED
// RUN: %run --exit=1 %t parity 2>&1 | FileCheck %s --check-prefix=PARITY
// RUN: %run --exit=1 %t ignored 2>&1 | FileCheck %s --check-prefix=IGNORED
// RUN: %run --exit=1 %t ignored-arrival 2>&1 | FileCheck %s --check-prefix=ARRIVAL
// RUN: %run --exit=1 %t unreleased 2>&1 | FileCheck %s --check-prefix=UNRELEASED
// RUN: %run --exit=1 %t overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
// RUN: %run --exit=1 %t landed 2>&1 | FileCheck %s --check-prefix=LANDED
// RUN: %run --exit=1 %t surplus 2>&1 | FileCheck %s --check-prefix=SURPLUS

#include "Inputs/Units.h"

constexpr int Threads = 64, Words = 1024, Bytes = Words * sizeof(int);

enum Flaw { None, NoWait, OlderWait, WaitAfterBarrier, NoFence, NoBarrier };

// Two tiles take turns. One word is enough for a report.
__global__ void storeTiles(int *Out, Flaw Has) {
  __shared__ __align__(128) int Tiles[2][Words];
  for (int Round = 0; Round < 4; ++Round) {
    int *Tile = Tiles[Round % 2];
    if (Round >= 2 && threadIdx.x == 37)
      // REFILL: race WRITE of size 4 in shared memory
      // REFILL: #0 storeTiles{{.*}}.cu:[[@LINE+7]]:
      // REFILL: while thread (0,0,0) of block (0,0,0) started a copy from it
      // REFILL: the bulk copy has not been waited for
      // OLDER: #0 storeTiles{{.*}}.cu:[[@LINE+4]]:
      // OLDER: the bulk copy has not been waited for
      // UNSHARED: #0 storeTiles{{.*}}.cu:[[@LINE+2]]:
      // UNSHARED: started a copy from it
      Tile[777] = Round;
    if (Round < 2)
      for (int I = threadIdx.x; I < Words; I += Threads)
        // UNFENCED: race READ of size 4096 in shared memory
        // UNFENCED: wrote it, at:
        // UNFENCED-NEXT: #0 storeTiles{{.*}}.cu:[[@LINE+4]]:
        // UNFENCED: no proxy fence
        // EARLY: race
        // EARLY: storeTiles{{.*}}.cu:[[@LINE+1]]:
        Tile[I] = Round;
    if (Has != NoFence)
      fenceProxy();
    if (Has != NoBarrier || Round)
      __syncthreads();
    if (threadIdx.x == 0) {
      storeBulk(Out + Round * Words, Tile, Bytes);
      if (Has == OlderWait)
        awaitReads<2>();
      else if (Has != NoWait && Has != WaitAfterBarrier)
        awaitReads<1>();
    }
    __syncthreads();
    if (threadIdx.x == 0 && Has == WaitAfterBarrier)
      awaitReads<1>();
  }
  if (threadIdx.x == 0)
    awaitStores();
}

template <Flaw Has> static void storeCase(bool Bug) {
  int *Out = unwritten<int>(4 * Words);
  storeTiles<<<1, Threads>>>(Out, Bug ? Has : None);
  EXPECT(Bug || result(Out + 3 * Words + 777) == 3);
}

// A barrier after the copy's start does not stand for its wait.
__global__ void loadTile(const int *In, int *Out, bool Waits) {
  __shared__ __align__(128) int Tile[Words];
  __shared__ Barrier Full;
  if (threadIdx.x == 0) {
    Full.init(1);
    Full.arriveAndExpect(Bytes);
    loadBulk(Tile, In, Bytes, Full);
    // The other threads learn of one thread's wait.
    if (Waits)
      awaitPhase(Full, 0);
  }
  __syncthreads();
  // UNAWAITED: race READ of size 4 in shared memory
  // UNAWAITED: #0 loadTile{{.*}}.cu:[[@LINE+3]]:
  // UNAWAITED: started a copy to it
  // UNAWAITED: after the phase of the copy's mbarrier
  Out[threadIdx.x] = Tile[threadIdx.x * 16];
  __syncthreads();
  awaitPhase(Full, 0);
}

static void unawaitedCase(bool Bug) {
  int *Out = unwritten<int>(Threads);
  loadTile<<<1, Threads>>>(sequence(Words), Out, !Bug);
  EXPECT(Bug || result(Out + 3) == 48);
}

// One try may time out, so it is no wait unless its answer is tested.
INLINE void tryOnce(Barrier &At) {
  asm volatile(
      "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], 0; "
      "}" ::"r"(sharedAddress(&At))
      : "memory");
}

__global__ void loadAndTry(const int *In, int *Out, bool Waits) {
  __shared__ __align__(128) int Tile[Words];
  __shared__ Barrier Full;
  Full.init(1);
  Full.arriveAndExpect(Bytes);
  loadBulk(Tile, In, Bytes, Full);
  tryOnce(Full);
  if (Waits)
    awaitPhase(Full, 0);
  // IGNORED: #0 loadAndTry{{.*}}.cu:[[@LINE+2]]:
  // IGNORED: started a copy to it
  *Out = Tile[5];
  awaitPhase(Full, 0);
}

static void ignoredCase(bool Bug) {
  int *Out = unwritten<int>(1);
  loadAndTry<<<1, 1>>>(sequence(Words), Out, !Bug);
  EXPECT(Bug || result(Out) == 5);
}

// ARRIVAL: race {{READ|WRITE}} of size 4 in shared memory
__global__ void arriveAndTry(int *Out, bool Waits) {
  __shared__ int Value;
  __shared__ Barrier Full;
  if (threadIdx.x == 0) {
    Value = 0;
    Full.init(1);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    Value = 7;
    arrive(Full);
  } else if (threadIdx.x == 32) {
    tryOnce(Full);
    if (Waits)
      awaitPhase(Full, 0);
    *Out = Value;
  }
}

static void ignoredArrivalCase(bool Bug) {
  int *Out = unwritten<int>(1);
  arriveAndTry<<<1, Threads>>>(Out, !Bug);
  EXPECT(Bug || result(Out) == 7);
}

// A wait for the phase before the first returns at once.
__global__ void loadInPhase(const int *In, int *Out, bool IsStale) {
  __shared__ __align__(128) int Tile[Words];
  __shared__ Barrier Full;
  if (threadIdx.x == 0) {
    Full.init(2);
    Full.arriveAndExpect(Bytes);
    loadBulk(Tile, In, Bytes, Full);
    if (!IsStale)
      arrive(Full);
  }
  __syncthreads();
  awaitPhase(Full, IsStale);
  // PARITY: #0 loadInPhase{{.*}}.cu:[[@LINE+2]]:
  // PARITY: with the parity of that phase
  Out[threadIdx.x] = Tile[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0 && IsStale)
    arrive(Full);
  awaitPhase(Full, 0);
}

static void parityCase(bool Bug) {
  int *Out = unwritten<int>(Threads);
  loadInPhase<<<1, Threads>>>(sequence(Words), Out, Bug);
  EXPECT(Bug || result(Out + 3) == 3);
}

// One thread feeds a warp through three stages.
__global__ void pipeline(const int *In, int *Out, bool ReleasesEarly) {
  constexpr int Stages = 3, Rounds = 20;
  __shared__ __align__(128) int Tiles[Stages][32];
  __shared__ Barrier Full[Stages], Empty[Stages];
  if (threadIdx.x < Stages) {
    Full[threadIdx.x].init(1);
    Empty[threadIdx.x].init(32);
  }
  __syncthreads();
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    const int Stage = Round % Stages, Parity = Round / Stages % 2;
    if (threadIdx.x == 0) {
      awaitPhase(Empty[Stage], !Parity);
      Full[Stage].arriveAndExpect(128);
      loadBulk(Tiles[Stage], In + Round * 32, 128, Full[Stage]);
    } else if (threadIdx.x >= 32) {
      awaitPhase(Full[Stage], Parity);
      if (ReleasesEarly)
        arrive(Empty[Stage]);
      // UNRELEASED: race
      // UNRELEASED: #0 pipeline{{.*}}.cu:[[@LINE+1]]:
      Sum += Tiles[Stage][threadIdx.x - 32];
      if (!ReleasesEarly)
        arrive(Empty[Stage]);
    }
  }
  Out[threadIdx.x] = Sum;
}

static void unreleasedCase(bool Bug) {
  int *Out = unwritten<int>(Threads);
  pipeline<<<1, Threads>>>(sequence(20 * 32), Out, Bug);
  EXPECT(Bug || result(Out + 32) == 32 * 190);
}

// OVERLAP: race WRITE of size 256 in shared memory
// OVERLAP: started a copy to it
__global__ void loadHalves(const int *In, int *Out, int Second) {
  __shared__ __align__(128) int Tile[128];
  __shared__ Barrier Full;
  Full.init(1);
  Full.arriveAndExpect(512);
  loadBulk(Tile, In, 256, Full);
  loadBulk(Tile + Second, In + 64, 256, Full);
  awaitPhase(Full, 0);
  *Out = Tile[64];
}

static void overlapCase(bool Bug) {
  int *Out = unwritten<int>(1);
  loadHalves<<<1, 1>>>(sequence(128), Out, Bug ? 60 : 64);
  EXPECT(Bug || result(Out) == 64);
}

// A wait with `.read` frees the source, and says nothing of the destination.
__global__ void readBack(int *Scratch, int *Out, bool WaitsInFull) {
  __shared__ __align__(128) int Tile[Threads];
  Tile[threadIdx.x] = threadIdx.x;
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    storeBulk(Scratch, Tile, sizeof Tile);
    WaitsInFull ? awaitStores() : awaitReads<0>();
  }
  __syncthreads();
  // LANDED: race READ of size 4 in global memory
  // LANDED: #0 readBack{{.*}}.cu:[[@LINE+2]]:
  // LANDED: the asynchronous copy has not been waited for
  Out[threadIdx.x] = Scratch[threadIdx.x];
}

static void landedCase(bool Bug) {
  int *Out = unwritten<int>(Threads);
  readBack<<<1, Threads>>>(sequence(Threads), Out, !Bug);
  EXPECT(Bug || result(Out + 5) == 5);
}

// The fence may also come after the barrier, in the thread that copies. And a
// store that a copy has overwritten since needs none.
__global__ void fenceLate(const int *In, int *Out) {
  __shared__ __align__(128) int Tile[Threads];
  __shared__ Barrier Full;
  if (threadIdx.x == 0)
    Full.init(1);
  __syncthreads();
  Tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    fenceProxy();
    storeBulk(Out, Tile, sizeof Tile);
    awaitStores();
  }
  __syncthreads();
  Tile[threadIdx.x] = 2;
  __syncthreads();
  if (threadIdx.x == 0) {
    Full.arriveAndExpect(sizeof Tile);
    loadBulk(Tile, In, sizeof Tile, Full);
    awaitPhase(Full, 0);
    storeBulk(Out + Threads, Tile, sizeof Tile);
    awaitStores();
  }
}

static void lateCase(bool) {
  int *Out = unwritten<int>(2 * Threads);
  fenceLate<<<1, Threads>>>(sequence(Threads), Out);
  EXPECT(result(Out + 9) == 1);
}

// Each block negates its words in place. To load them from an aligned address,
// it fetches some of its neighbours' too, as CUB's transform does.
__global__ void negate(int *Data, int Skipped, int Stride) {
  constexpr int Own = 256;
  __shared__ __align__(128) int Tile[Own + 32];
  __shared__ Barrier Full;
  int *Aligned = Data + blockIdx.x * Stride;
  if (threadIdx.x == 0) {
    const unsigned Fetched = (Skipped + Own + 3) / 4 * 16;
    Full.init(1);
    Full.arriveAndExpect(Fetched);
    loadBulk(Tile, Aligned, Fetched, Full);
  }
  __syncthreads();
  awaitPhase(Full, 0);
  // SURPLUS: race {{.*}} in global memory
  // SURPLUS: loadBulk
  if (const int I = Skipped + threadIdx.x; threadIdx.x < Stride)
    Aligned[I] = -Tile[I];
}

static void surplusCase(bool Bug) {
  for (const int Skipped : {1, 4, 31}) {
    int *Data = sequence(4 * 256 + 32);
    negate<<<4, 256>>>(Data, Skipped, Bug ? 128 : 256);
    EXPECT(Bug || result(Data + 300) == -300);
  }
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"refill", storeCase<NoWait>},
                   {"older", storeCase<OlderWait>},
                   {"unshared", storeCase<WaitAfterBarrier>},
                   {"unfenced", storeCase<NoFence>},
                   {"early", storeCase<NoBarrier>},
                   {"unawaited", unawaitedCase},
                   {"parity", parityCase},
                   {"ignored", ignoredCase},
                   {"ignored-arrival", ignoredArrivalCase},
                   {"unreleased", unreleasedCase},
                   {"overlap", overlapCase},
                   {"landed", landedCase},
                   {"surplus", surplusCase},
                   {"late", lateCase}});
}
