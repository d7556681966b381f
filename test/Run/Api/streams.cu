// Streams overlap and wait for each other as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Api.h"

#include <chrono>
#include <thread>

using namespace std::chrono_literals;

// What cudaStreamGetId compiles to with a per-thread default stream.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" cudaError_t cudaStreamGetId_ptsz(cudaStream_t, unsigned long long *);

static void launchesDoNotWait() {
  cudaStream_t Stream = newStream();
  cudaEvent_t Event = newEvent();
  int *Number = pinnedZero();
  const Gate Held;
  Held.close(Stream);
  for (int Digit = 1; Digit <= 3; ++Digit)
    append<<<1, 1, 0, Stream>>>(Number, Digit);
  EXPECT_OK(cudaEventRecord(Event, Stream));
  HOLDS(cudaStreamQuery(Stream) == cudaErrorNotReady);
  HOLDS(cudaEventQuery(Event) == cudaErrorNotReady);
  HOLDS(cudaGetLastError() == cudaSuccess && *Number == 0);
  EXPECT_OK(cudaStreamDestroy(Stream));
  HOLDS(Held.open());
  EXPECT_OK(cudaEventSynchronize(Event));
  HOLDS(*Number == 123);
}

static void kernelsOverlap() {
  cudaStream_t First = newStream(), Second = newStream();
  const Gate Held;
  Held.close(First);
  append<<<1, 1, 0, Second>>>(Held.Flag, 5);
  HOLDS(result(Held.Flag) == 5);
}

static void legacyStream() {
  cudaStream_t Blocking = newStream(), Other = newStream();
  cudaStream_t Free = newStream(cudaStreamNonBlocking);
  int *Number = pinnedZero();
  const Gate Held;
  Held.close(Blocking);
  append<<<1, 1, 0, Blocking>>>(Number, 2);
  append<<<1, 1>>>(Number, 3);
  append<<<1, 1, 0, Other>>>(Number, 4);
  append<<<1, 1, 0, Free>>>(Number, 1);
  EXPECT_OK(cudaStreamSynchronize(Free));
  std::this_thread::sleep_for(20ms);
  HOLDS(Held.open());
  HOLDS(result(Number) == 1234);
}

static void perThreadStreams() {
  unsigned long long Legacy, Ours, Default, Theirs;
  EXPECT_OK(cudaStreamGetId(nullptr, &Legacy));
  EXPECT_OK(cudaStreamGetId(cudaStreamPerThread, &Ours));
  EXPECT_OK(cudaStreamGetId_ptsz(nullptr, &Default));
  std::thread([&] {
    EXPECT_OK(cudaStreamGetId(cudaStreamPerThread, &Theirs));
    HOLDS(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  }).join();
  HOLDS(Default == Ours && Ours != Legacy && Ours != Theirs);
  // Each thread has its own last error too.
  HOLDS(cudaGetLastError() == cudaSuccess);
}

static void events() {
  cudaStream_t First = newStream(), Second = newStream();
  cudaEvent_t Start = newEvent(), End = newEvent();
  cudaEvent_t Untimed = newEvent(cudaEventDisableTiming);
  float Milliseconds;
  EXPECT_OK(cudaEventQuery(Start));
  FAILS(cudaErrorInvalidResourceHandle,
        cudaEventElapsedTime(&Milliseconds, Start, End));

  int *Number = pinnedZero();
  const Gate Held;
  EXPECT_OK(cudaEventRecord(Start, First));
  EXPECT_OK(cudaEventSynchronize(Start));
  Held.close(First);
  append<<<1, 1, 0, First>>>(Number, 1);
  EXPECT_OK(cudaEventRecord(Untimed, First));
  EXPECT_OK(cudaStreamWaitEvent(Second, Untimed));
  append<<<1, 1, 0, Second>>>(Number, 2);
  EXPECT_OK(cudaEventRecord(End, Second));
  HOLDS(cudaEventElapsedTime(&Milliseconds, Start, End) == cudaErrorNotReady);
  cudaGetLastError();
  std::this_thread::sleep_for(20ms);
  HOLDS(Held.open());
  HOLDS(result(Number) == 12);
  EXPECT_OK(cudaEventElapsedTime(&Milliseconds, Start, End));
  HOLDS(Milliseconds > 19);
  FAILS(cudaErrorInvalidResourceHandle,
        cudaEventElapsedTime(&Milliseconds, Start, Untimed));
}

// The caller may change pageable memory, or read it, once the call returns.
static void pageableCopies() {
  cudaStream_t Stream = newStream();
  int *Device = sequence(1), Host = 4;
  const Gate Held;
  Held.close(Stream);
  EXPECT_OK(cudaMemcpyAsync(Device, &Host, 4, cudaMemcpyDefault, Stream));
  Host = 0;
  append<<<1, 1, 0, Stream>>>(Device, 2);
  HOLDS(Held.open());
  EXPECT_OK(cudaMemcpyAsync(&Host, Device, 4, cudaMemcpyDefault, Stream));
  HOLDS(Host == 42);
}

// A copy between two host buffers is over when the call returns, pinned or not.
static void pinnedToPinned() {
  cudaStream_t Stream = newStream();
  int *From = pinnedZero(), *To = pinnedZero();
  EXPECT_OK(cudaLaunchHostFunc(
      Stream,
      [](void *Data) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        *static_cast<int *>(Data) = 7;
      },
      From));
  EXPECT_OK(cudaMemcpyAsync(To, From, 4, cudaMemcpyHostToHost, Stream));
  HOLDS(*To == 7);
}

static void hostFunctions() {
  cudaStream_t Stream = newStream();
  int *Number = pinnedZero();
  append<<<1, 1, 0, Stream>>>(Number, 1);
  EXPECT_OK(cudaLaunchHostFunc(
      Stream, [](void *Data) { *static_cast<int *>(Data) += 1; }, Number));
  append<<<1, 1, 0, Stream>>>(Number, 3);
  EXPECT_OK(cudaStreamAddCallback(
      Stream,
      [](cudaStream_t, cudaError_t Status, void *Data) {
        *static_cast<int *>(Data) *= Status == cudaSuccess ? 2 : 0;
      },
      Number, 0));
  HOLDS(result(Number) == 46);
}

static void properties() {
  int Least, Greatest, Priority;
  unsigned Flags;
  cudaStream_t Stream;
  EXPECT_OK(cudaDeviceGetStreamPriorityRange(&Least, &Greatest));
  EXPECT_OK(cudaStreamCreateWithPriority(&Stream, cudaStreamNonBlocking, -99));
  EXPECT_OK(cudaStreamGetPriority(Stream, &Priority));
  EXPECT_OK(cudaStreamGetFlags(Stream, &Flags));
  HOLDS(Greatest < Least && Priority == Greatest &&
        Flags == cudaStreamNonBlocking);
  FAILS(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&Stream, 8));
  FAILS(cudaErrorInvalidResourceHandle, cudaStreamDestroy(nullptr));
  FAILS(cudaErrorInvalidResourceHandle, cudaEventRecord(nullptr));
}

__global__ void increment(int *Number) { ++*Number; }

// More than a stream's queue holds.
static void manyLaunches() {
  int *Number = sequence(1);
  for (int I = 0; I < 5000; ++I)
    increment<<<1, 1>>>(Number);
  HOLDS(result(Number) == 5000);
}

int main() {
  launchesDoNotWait();
  kernelsOverlap();
  legacyStream();
  perThreadStreams();
  events();
  pageableCopies();
  pinnedToPinned();
  hostFunctions();
  properties();
  manyLaunches();
}
