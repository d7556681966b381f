// Flags for tests of hand-offs, and waits that cannot hang a GPU.

#ifndef CUDASAN_TEST_RUN_INPUTS_FLAGS_H
#define CUDASAN_TEST_RUN_INPUTS_FLAGS_H

#include "Cases.h"

template <class T = int> T *zeros(int Count) {
  T *Values = unwritten<T>(Count);
  EXPECT_OK(cudaMemset(Values, 0, Count * sizeof(T)));
  return Values;
}

/// Gives up after some seconds.
template <class Test> __device__ void await(Test IsDone) {
  for (const long long Start = clock64();
       !IsDone() && clock64() - Start < 10000000000;)
    ;
}

template <class T> __device__ void awaitFlag(T *Flag) {
  await([=] { return atomicAdd(Flag, 0); });
}

#endif
