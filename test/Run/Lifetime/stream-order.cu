// Memory that is used before its allocation or after its free, for all that the
// program's synchronisation says, is reported however the streams happen to run.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t early 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %run --exit=1 %t late 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: %run --exit=1 %t copy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %run --exit=1 %t host 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: %run --exit=1 %t graph 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: %run --exit=1 %t split 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %run --exit=1 %t empty 2>&1 | FileCheck %s --check-prefix=EMPTY
// RUN: %run --exit=1 %t guarded 2>&1 | FileCheck %s --check-prefix=GUARDED
// RUN: %run --exit=1 %t stopped 2>&1 | FileCheck %s --check-prefix=STOPPED
// RUN: env CUDASAN_OPTIONS=check_stream_order=0 %run --silent %t early

#include "../Inputs/Streams.h"

#include <functional>

// EARLY: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
// EARLY-NEXT: #0 fill{{.*}}.cu:[[@LINE+3]]
// LATE: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
// LATE-NEXT: #0 fill{{.*}}.cu:[[@LINE+1]]
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }
__global__ void ignore(int *) {}

/// Gives the streams time, without the program's knowing of it.
static void beLucky() {
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

static void earlyCase(bool Bug) {
  cudaStream_t Allocating = newStream(), Using = newStream();
  // EARLY: nothing orders this use after the allocation
  // EARLY-NEXT: allocated by cudaMallocAsync at:
  int *Block = allocateIn(Allocating, 4);
  ignore<<<1, 1, 0, Using>>>(Block);
  Bug ? beLucky() : order(Allocating, Using);
  // EARLY: kernel fill<<<(1,1,1), (4,1,1)>>> launched at:
  // EARLY-NEXT: #0 earlyCase{{.*}}.cu:[[@LINE+3]]
  // EARLY-NOT: ERROR
  for (int I = 0; I < 3; ++I)
    fill<<<1, 4, 0, Using>>>(Block);
  EXPECT(result(Block) == 7);
}

using Ordering = std::function<void(cudaStream_t, cudaStream_t)>;

static void useThenFree(cudaStream_t Using, cudaStream_t Freeing,
                        const Ordering &Between) {
  int *Block = allocateIn(Using, 4);
  fill<<<1, 4, 0, Using>>>(Block);
  Between(Using, Freeing);
  // LATE: nothing orders the free after this use
  // LATE-NEXT: freed by cudaFreeAsync at:
  // LATE-NEXT: #0 useThenFree{{.*}}.cu:[[@LINE+4]]
  // LATE: allocated by cudaMallocAsync at:
  // LATE: kernel fill<<<(1,1,1), (4,1,1)>>> launched at:
  // LATE-NOT: ERROR
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
  waitForKernels();
}

static cudaEvent_t recordIn(cudaStream_t Stream) {
  cudaEvent_t Event;
  EXPECT_OK(cudaEventCreate(&Event));
  EXPECT_OK(cudaEventRecord(Event, Stream));
  return Event;
}

static void lateCase(bool Bug) {
  if (Bug)
    return useThenFree(newStream(), newStream(), [](auto, auto) { beLucky(); });

  int *Other = sequence(1), Host;
  const Ordering Ways[] = {
      order,
      [](auto From, auto To) {
        cudaStream_t Between = newStream();
        order(From, Between);
        order(Between, To);
      },
      [](auto From, auto) { EXPECT_OK(cudaStreamSynchronize(From)); },
      [](auto, auto) { waitForKernels(); },
      [](auto From, auto) { EXPECT_OK(cudaEventSynchronize(recordIn(From))); },
      [](auto From, auto) {
        while (cudaStreamQuery(From) == cudaErrorNotReady)
          ;
      },
      [](auto From, auto) {
        for (cudaEvent_t E = recordIn(From);
             cudaEventQuery(E) == cudaErrorNotReady;)
          ;
      },
      [](auto From, auto) { std::thread(cudaStreamSynchronize, From).join(); },
      [](auto, auto) { EXPECT_OK(cudaFree(sequence(1))); },
      [&](auto From, auto) {
        EXPECT_OK(cudaMemcpyAsync(&Host, Other, 4, cudaMemcpyDefault, From));
      },
      [](auto From, auto) {
        static std::atomic<bool> Told;
        EXPECT_OK(
            cudaLaunchHostFunc(From, [](void *) { Told = true; }, nullptr));
        while (!Told)
          std::this_thread::yield();
      }};
  for (const Ordering &Way : Ways)
    useThenFree(newStream(), newStream(), Way);

  // The legacy stream takes turns with blocking ones.
  auto Nothing = [](auto, auto) {};
  cudaStream_t Blocking = newStream(cudaStreamDefault);
  useThenFree(Blocking, nullptr, Nothing);
  useThenFree(nullptr, cudaStreamPerThread, Nothing);
  useThenFree(Blocking, cudaStreamPerThread,
              [](auto, auto) { ignore<<<1, 1>>>(nullptr); });
  useThenFree(Blocking, cudaStreamPerThread,
              [&](auto, auto) { EXPECT_OK(cudaMemset(Other, 0, 4)); });

  // The free waits for a host function, and that for the use.
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  Gate Held(Freeing);
  fill<<<1, 4, 0, Using>>>(Block);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
  EXPECT_OK(cudaStreamSynchronize(Using));
  Held.open();
  waitForKernels();
}

static void copyCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  // COPY: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by cudaMemsetAsync
  // COPY-NEXT: #0 copyCase{{.*}}.cu:[[@LINE+2]]
  // COPY: nothing orders the free after this use
  EXPECT_OK(cudaMemsetAsync(Block + 1, 0, 4, Using));
  Bug ? beLucky() : order(Using, Freeing);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

// cudaFree does not wait for the users of such memory.
static void hostCase(bool Bug) {
  cudaStream_t Stream = newStream();
  int *Block = allocateIn(Stream, 4);
  fill<<<1, 4, 0, Stream>>>(Block);
  Bug ? beLucky() : waitForKernels();
  // HOST: nothing orders the free after this use
  // HOST-NEXT: freed by cudaFree at:
  EXPECT_OK(cudaFree(Block));
}

static void graphCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  cudaGraphExec_t Graph =
      capture(Using, [&] { fill<<<1, 4, 0, Using>>>(Block); });
  // GRAPH: nothing orders the free after this use
  // GRAPH: launched at:
  // GRAPH-NEXT: #0 graphCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaGraphLaunch(Graph, Using));
  Bug ? beLucky() : order(Using, Freeing);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

static void splitCase(bool Bug) {
  cudaStream_t First = newStream(), Second = newStream();
  int *Block = allocateIn(First, 1 << 20);
  order(First, Second);
  fill<<<1, 4, 0, First>>>(Block);
  // SPLIT: is 16 bytes inside the 4194304-byte allocation
  // SPLIT: nothing orders the free after this use
  fill<<<1, 4, 0, Second>>>(Block + 4);
  Bug ? beLucky() : order(Second, First);
  EXPECT_OK(cudaFreeAsync(Block, First));
}

// CUDA refuses a grid of no blocks, and programs let that pass for empty input.
static void emptyCase(bool Bug) {
  cudaStream_t Stream = newStream();
  int *Block = allocateIn(Stream, 4);
  // EMPTY: nothing orders this use after the allocation
  fill<<<Bug, 4, 0, newStream()>>>(Block);
  EXPECT((cudaGetLastError() == cudaSuccess) == Bug);
}

struct Part {
  int Begin, End, Owner;
};

__global__ void fillPart(int *Out, Part Given, int Rank) {
  if (Given.Owner != Rank)
    return;
  for (int I = Given.Begin + blockIdx.x * blockDim.x + threadIdx.x;
       I < Given.End; I += gridDim.x * blockDim.x)
    // GUARDED: #0 fillPart{{.*}}.cu:[[@LINE+1]]
    Out[I] = 7;
}

// A launch in which no thread gets to the access is no use.
static void guardedCase(bool Bug) {
  int *Block = allocateIn(newStream(), 4);
  fillPart<<<2, 4, 0, newStream()>>>(Block, {3, 3, 0}, 0);
  fillPart<<<2, 4, 0, newStream()>>>(Block, {0, 4, 1}, 0);
  // GUARDED: nothing orders this use after the allocation
  // GUARDED: #0 guardedCase{{.*}}.cu:[[@LINE+1]]
  fillPart<<<2, 4, 0, newStream()>>>(Block, {3, 3 + Bug, 1}, 1);
}

// A capture that has gone wrong runs nothing either.
static void spoiltCase(bool) {
  cudaStream_t Allocating = newStream(), Capturing = newStream();
  int *Block = allocateIn(Allocating, 4);
  cudaGraph_t Graph;
  EXPECT_OK(cudaStreamBeginCapture(Capturing, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamQuery(Capturing) == cudaErrorStreamCaptureUnsupported);
  fill<<<1, 4, 0, Capturing>>>(Block);
  EXPECT(cudaStreamEndCapture(Capturing, &Graph) ==
         cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  EXPECT_OK(cudaFreeAsync(Block, Allocating));
}

// After a fault, waits fail and captures cannot be seen.
// STOPPED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// STOPPED-NOT: ERROR
static void stoppedCase(bool Bug) {
  cudaStream_t Stream = newStream(), Capturing = newStream();
  cudaGraphExec_t Earlier = capture(Capturing, [&] {
    EXPECT_OK(cudaFreeAsync(allocateIn(Capturing, 4), Capturing));
  });
  EXPECT_OK(cudaGraphLaunch(Earlier, Capturing));
  waitForKernels();
  EXPECT_OK(cudaGraphExecDestroy(Earlier));

  load(fill);
  int *Block = allocateIn(Stream, 4);
  EXPECT_OK(cudaStreamBeginCapture(Capturing, cudaStreamCaptureModeRelaxed));
  int *Scratch = allocateIn(Capturing, 4);
  fill<<<1, 4 + Bug, 0, Stream>>>(Block);
  EXPECT((cudaStreamSynchronize(Stream) == cudaSuccess) == !Bug);
  fill<<<1, 4, 0, Capturing>>>(Scratch);
  cudaFreeAsync(Scratch, Capturing);
  cudaGraph_t Graph;
  cudaStreamEndCapture(Capturing, &Graph);
  cudaFree(Block);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"early", earlyCase},
                   {"late", lateCase},
                   {"copy", copyCase},
                   {"host", hostCase},
                   {"graph", graphCase},
                   {"split", splitCase},
                   {"empty", emptyCase},
                   {"guarded", guardedCase},
                   {"spoilt", spoiltCase},
                   {"stopped", stoppedCase}});
}
