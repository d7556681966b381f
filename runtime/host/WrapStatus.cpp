// Wrappers of the calls by which a program waits, learns of errors, or ends.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Wrap.h"

using namespace cudasan;

namespace {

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

} // namespace

CUDASAN_WRAP(cudaError_t, cudaDeviceSynchronize) {
  return completing(std::nullopt, CUDASAN_REAL(cudaDeviceSynchronize));
}

CUDASAN_WRAP(cudaError_t, cudaStreamSynchronize, cudaStream_t Stream) {
  return completing(Stream ? Stream : cudaStreamLegacy, [&] {
    return CUDASAN_REAL(cudaStreamSynchronize)(Stream);
  });
}

CUDASAN_WRAP(cudaError_t, cudaMemcpy, void *To, const void *From, size_t Size,
             cudaMemcpyKind Kind) {
  auto Copy = [&] { return CUDASAN_REAL(cudaMemcpy)(To, From, Size, Kind); };
  return Kind == cudaMemcpyDeviceToHost && Size
             ? completing(cudaStreamLegacy, Copy)
             : observed(Copy());
}

// Any other call's error is reported by the watchdog or on the way out.

CUDASAN_WRAP_OBSERVED(cudaGetLastError, (), void)
CUDASAN_WRAP_OBSERVED(cudaPeekAtLastError, (), void)
CUDASAN_WRAP_OBSERVED(cudaEventQuery, (Event), cudaEvent_t Event)
CUDASAN_WRAP_OBSERVED(cudaEventSynchronize, (Event), cudaEvent_t Event)
CUDASAN_WRAP_OBSERVED(cudaStreamQuery, (Stream), cudaStream_t Stream)
CUDASAN_WRAP_OBSERVED(cudaStreamSynchronize_ptsz, (Stream), cudaStream_t Stream)
CUDASAN_WRAP_OBSERVED(cudaMemcpy_ptds, (To, From, Size, Kind), void *To,
                      const void *From, size_t Size, cudaMemcpyKind Kind)
CUDASAN_WRAP_OBSERVED(cudaMemcpyAsync, (To, From, Size, Kind, Stream), void *To,
                      const void *From, size_t Size, cudaMemcpyKind Kind,
                      cudaStream_t Stream)
CUDASAN_WRAP_OBSERVED(cudaMemcpyFromSymbol, (To, Symbol, Size, Offset, Kind),
                      void *To, const void *Symbol, size_t Size, size_t Offset,
                      cudaMemcpyKind Kind)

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
  events().wasReset();
  return Result;
}

#define CUDASAN_WRAP_EXIT(Name)                                                \
  CUDASAN_WRAP(void, Name, int Status) {                                       \
    CUDASAN_REAL(Name)(events().exitingAbruptly(Status));                      \
  }
CUDASAN_WRAP_EXIT(_exit)
CUDASAN_WRAP_EXIT(_Exit)
CUDASAN_WRAP_EXIT(quick_exit)
