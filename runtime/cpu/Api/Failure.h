// How the code behind an API call gives up.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_FAILURE_H
#define CUDASAN_RUNTIME_CPU_API_FAILURE_H

#include <cuda_runtime_api.h>
#include <string>

namespace cudasan::cpu {

/// Thrown, and caught by the call's entry point.
struct Failure {
  cudaError_t Error;
  /// If not empty, what the CPU device lacks. The program then ends.
  std::string MissingFeature;
};

// The driver API's names for two errors, where the runtime API's mislead.
constexpr cudaError_t InvalidContext = cudaErrorDeviceUninitialized;
constexpr cudaError_t NotFound = cudaErrorSymbolNotFound;

[[noreturn]] void fail(cudaError_t Error);
[[noreturn]] void refuse(std::string Feature);

inline void require(bool Holds, cudaError_t Otherwise = cudaErrorInvalidValue) {
  if (!Holds)
    fail(Otherwise);
}

/// What an argument points to.
template <class T> T &at(T *Pointer) {
  require(Pointer);
  return *Pointer;
}

/// For a result that the caller need not ask for.
template <class T, class U> void setIfWanted(T *Out, U Value) {
  if (Out)
    *Out = Value;
}

} // namespace cudasan::cpu

#endif
