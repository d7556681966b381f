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

/// Defines \p Wrappers for each meaning that stream 0 can have.
#define CUDASAN_FOR_EACH_DEFAULT(Wrappers)                                     \
  Wrappers(, cudaStreamLegacy) Wrappers(_ptsz, cudaStreamPerThread)

/// Wraps a function of up to eight integers and pointers, A to H, whatever the
/// version of CUDA makes them: one too many does no harm. The expression calls
/// the original as Real(). That is weak, since a version may lack it.
#define CUDASAN_WRAP_ANY(Name, ...)                                            \
  extern "C" __attribute__((weak)) cudaError_t __real_##Name(                  \
      void *, void *, void *, void *, void *, void *, void *, void *);         \
  extern "C" cudaError_t __wrap_##Name(void *A, void *B, void *C, void *D,     \
                                       void *E, void *F, void *G, void *H) {   \
    auto Real = [&] {                                                          \
      return static_cast<cudaError_t>(                                         \
          CUDASAN_FIND_REAL(Name)(A, B, C, D, E, F, G, H));                    \
    };                                                                         \
    return __VA_ARGS__;                                                        \
  }
#define CUDASAN_FIND_REAL(Name) __real_##Name
#define CUDASAN_WRAP_BEFORE(Name, ...)                                         \
  CUDASAN_WRAP_ANY(Name, (__VA_ARGS__, observed(Real())))
#define CUDASAN_WRAP_AFTER(Name, ...)                                          \
  CUDASAN_WRAP_ANY(Name, ifDone(Real(), [&] { __VA_ARGS__; }))

extern "C" cudaError_t __real_cudaGetLastError();
extern "C" cudaError_t __real_cudaPeekAtLastError();

namespace cudasan {

inline uint64_t wordOf(uint64_t Address) { return Address; }
inline uint64_t wordOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

/// A program may link another version than the runtime was built with.
inline int runtimeVersion() {
  int Version = 0;
  cudaRuntimeGetVersion(&Version);
  return Version;
}

inline cudaStream_t orDefault(void *Stream, cudaStream_t Default) {
  return Stream ? static_cast<cudaStream_t>(Stream) : Default;
}

/// Keeps calls that the program did not make out of its last error.
class LastError {
public:
  void restore() const {
    if (Before == cudaSuccess)
      CUDASAN_REAL(cudaGetLastError)();
  }

private:
  const cudaError_t Before = CUDASAN_REAL(cudaPeekAtLastError)();
};

/// A thread has no context, and so no default stream, before its first call.
inline void bindContext(cudaStream_t Stream) {
  if (Stream != cudaStreamLegacy && Stream != cudaStreamPerThread)
    return;
  const LastError Before;
  if (cudaStreamCaptureStatus Status; cudaStreamIsCapturing(Stream, &Status))
    Before.restore();
}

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

template <class Call>
cudaError_t ifDone(cudaError_t Result, const Call &Announce) {
  if (observed(Result) == cudaSuccess)
    Announce();
  return Result;
}

/// \p Wait succeeding proves that the earlier launches of \p Stream, or of all
/// streams, have ended well.
template <class Call>
cudaError_t completing(std::optional<void *> Stream, Call Wait) {
  const uint64_t Latest = events().latestLaunch();
  return ifDone(Wait(), [&] { events().launchesCompleted(Latest, Stream); });
}

} // namespace cudasan

#endif
