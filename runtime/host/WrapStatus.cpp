// Wrappers of the calls by which a program waits, learns of errors, or ends.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Wrap.h"

using namespace cudasan;

// The error of a call without a wrapper is reported by the watchdog or on the
// way out.

CUDASAN_WRAP_OBSERVED(cudaGetLastError, (), void)
CUDASAN_WRAP_OBSERVED(cudaPeekAtLastError, (), void)

CUDASAN_WRAP(const char *, cudaGetErrorString, cudaError_t Error) {
  return CUDASAN_REAL(cudaGetErrorString)(observed(Error));
}

CUDASAN_WRAP(const char *, cudaGetErrorName, cudaError_t Error) {
  return CUDASAN_REAL(cudaGetErrorName)(observed(Error));
}

CUDASAN_WRAP(cudaError_t, cudaDeviceReset) {
  if (int Ordinal = 0; cudaGetDevice(&Ordinal) == cudaSuccess)
    events().resetting(Ordinal);
  const cudaError_t Result = CUDASAN_REAL(cudaDeviceReset)();
  events().wasReset(CUDASAN_CALL("cudaDeviceReset"));
  return Result;
}

#define CUDASAN_WRAP_EXIT(Name)                                                \
  CUDASAN_WRAP(void, Name, int Status) {                                       \
    CUDASAN_REAL(Name)(events().exitingAbruptly(Status));                      \
  }
CUDASAN_WRAP_EXIT(_exit)
CUDASAN_WRAP_EXIT(_Exit)
CUDASAN_WRAP_EXIT(quick_exit)
