// Several host threads and streams may allocate, launch and free at once.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t threads 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: %run --exit=1 %t streams 2>&1 | FileCheck %s --check-prefix=STREAMS

#include "../Inputs/Cases.h"

#include <thread>

__global__ void fill(int *Out, int Value) { Out[threadIdx.x] = Value; }

/// Stops at the first error, as another thread's bug fails every call.
static bool churn(int Count, int BadRound) {
  cudaStream_t Stream;
  if (cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking))
    return false;
  for (int Round = 0; Round < 40; ++Round) {
    int *Data, Last;
    // THREADS: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // THREADS: is 0 bytes after the 48-byte allocation
    // THREADS: allocated by cudaMalloc at:
    // THREADS-NEXT: #0 churn{{.*}}.cu:[[@LINE+1]]
    if (cudaMalloc(&Data, Count * sizeof(int)))
      return false;
    // THREADS: kernel fill<<<(1,1,1), (13,1,1)>>> launched at:
    // THREADS-NOT: ERROR
    fill<<<1, Count + (Round == BadRound), 0, Stream>>>(Data, Round);
    if (cudaMemcpyAsync(&Last, Data + Count - 1, sizeof Last, cudaMemcpyDefault,
                        Stream) ||
        cudaStreamSynchronize(Stream) || Last != Round || cudaFree(Data))
      return false;
  }
  return cudaStreamDestroy(Stream) == cudaSuccess;
}

static void threadsCase(bool Bug) {
  std::thread Threads[4];
  bool Worked[4];
  for (int I = 0; I < 4; ++I)
    Threads[I] = std::thread(
        [&, I] { Worked[I] = churn(4 * (I + 1), Bug && I == 2 ? 20 : -1); });
  for (std::thread &Thread : Threads)
    Thread.join();
  waitForKernels();
  EXPECT(Worked[0] && Worked[1] && Worked[2] && Worked[3]);
}

// Launches of one kernel that overlap must each see their own bounds.
static void streamsCase(bool Bug) {
  cudaStream_t Streams[8];
  int *Data[8];
  for (int I = 0; I < 8; ++I) {
    EXPECT_OK(cudaStreamCreate(&Streams[I]));
    Data[I] = sequence(100 * (I + 1));
  }
  // STREAMS: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // STREAMS: is 0 bytes after the 1200-byte allocation
  // STREAMS: kernel fill<<<(1,1,1), (301,1,1)>>> launched at:
  for (int Round = 0; Round < 20; ++Round)
    for (int I = 0; I < 8; ++I) {
      bool Overrun = Bug && Round == 10 && I == 2;
      fill<<<1, 100 * (I + 1) + Overrun, 0, Streams[I]>>>(Data[I], Round);
    }
  for (int I = 0; I < 8; ++I)
    EXPECT(result(Data[I] + 100 * I + 99) == 19);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"threads", threadsCase}, {"streams", streamsCase}});
}
