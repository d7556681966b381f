// What the wrappers of the CUDA API share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_WRAP_H
#define CUDASAN_RUNTIME_HOST_WRAP_H

#include "Events.h"

#include <cuda_runtime_api.h>

/// Defines the function that the linker's --wrap puts in place of \p Name. The
/// original is CUDASAN_REAL(Name).
#define CUDASAN_WRAP(Result, Name, ...)                                        \
  extern "C" Result __real_##Name(__VA_ARGS__);                                \
  extern "C" Result __wrap_##Name(__VA_ARGS__)
#define CUDASAN_REAL(Name) __real_##Name

/// The program's call of the wrapper that this stands in.
#define CUDASAN_CALL(Api)                                                      \
  cudasan::HostCall::capture(Api, __builtin_return_address(0))

/// A wrapper that only looks at the result.
#define CUDASAN_WRAP_OBSERVED(Name, Arguments, ...)                            \
  CUDASAN_WRAP(cudaError_t, Name, __VA_ARGS__) {                               \
    return observed(CUDASAN_REAL(Name) Arguments);                             \
  }

namespace cudasan {

/// Says what to do about an error that the linked device has advice for.
void explainFailure(cudaError_t Error);

/// Puts any report before the program's own handling of an error.
inline cudaError_t observed(cudaError_t Result) {
  if (Result != cudaSuccess && Result != cudaErrorNotReady) {
    events().errorSeen();
    explainFailure(Result);
  }
  return Result;
}

/// \p Wait succeeding proves that the earlier launches of \p Stream, or of all
/// streams, have ended well.
template <class Call>
cudaError_t completing(std::optional<void *> Stream, Call Wait) {
  const uint64_t Latest = events().latestLaunch();
  const cudaError_t Result = observed(Wait());
  // That handle means another stream in each thread.
  if (Result == cudaSuccess && Stream != cudaStreamPerThread)
    events().launchesCompleted(Latest, Stream);
  return Result;
}

} // namespace cudasan

#endif
