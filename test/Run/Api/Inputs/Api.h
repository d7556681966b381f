// What the tests of the runtime API share.

#ifndef CUDASAN_TEST_API_H
#define CUDASAN_TEST_API_H

#include "../../Inputs/Cases.h"

// These go on after a failure, so that one run shows every difference between
// the devices. The output fails the test.
#define HOLDS(...) note(__VA_ARGS__, #__VA_ARGS__, __LINE__)
/// The call returns the error, and leaves it as the last one.
#define FAILS(Error, ...) noteError(Error, (__VA_ARGS__), __LINE__)

inline void note(bool Holds, const char *What, int Line) {
  if (!Holds)
    fprintf(stderr, "line %d: failed: %s\n", Line, What);
}

inline void noteError(cudaError_t Wanted, cudaError_t Returned, int Line) {
  const cudaError_t Last = cudaGetLastError();
  if (Returned != Wanted || Last != Wanted)
    fprintf(stderr, "line %d: wanted %s, returned %s, last error %s\n", Line,
            cudaGetErrorName(Wanted), cudaGetErrorName(Returned),
            cudaGetErrorName(Last));
}

/// Appends a decimal digit, so that the result shows the order of launches.
static __global__ void append(int *Number, int Digit) {
  *Number = *Number * 10 + Digit;
}

/// Gives up after a few seconds, and then says so with a -1.
static __global__ void spin(volatile int *Flag) {
  for (long long Start = clock64(); !*Flag;)
    if (clock64() - Start > 10'000'000'000)
      *Flag = -1;
}

/// A zero that the host and kernels can both use.
inline int *pinnedZero() {
  int *Number;
  EXPECT_OK(cudaMallocHost(&Number, sizeof *Number));
  *Number = 0;
  return Number;
}

inline cudaStream_t newStream(unsigned Flags = cudaStreamDefault) {
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreateWithFlags(&Stream, Flags));
  return Stream;
}

inline cudaEvent_t newEvent(unsigned Flags = cudaEventDefault) {
  cudaEvent_t Event;
  EXPECT_OK(cudaEventCreateWithFlags(&Event, Flags));
  return Event;
}

/// Holds up a stream until it is opened.
struct Gate {
  Gate() {
    // A GPU may wait for running kernels in order to load another.
    append<<<1, 1>>>(Flag, 1);
    waitForKernels();
    *Flag = 0;
  }
  void close(cudaStream_t Stream) const { spin<<<1, 1, 0, Stream>>>(Flag); }
  /// False if the kernel had to give up first.
  bool open() const {
    return __atomic_exchange_n(Flag, 1, __ATOMIC_SEQ_CST) == 0;
  }

  int *Flag = pinnedZero();
};

#endif
