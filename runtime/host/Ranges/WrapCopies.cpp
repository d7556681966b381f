// Wrappers of the calls that copy and set memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Wrap.h"

using namespace cudasan;

CUDASAN_WRAP(cudaError_t, cudaMemcpy, void *To, const void *From, size_t Size,
             cudaMemcpyKind Kind) {
  auto Copy = [&] { return CUDASAN_REAL(cudaMemcpy)(To, From, Size, Kind); };
  return Kind == cudaMemcpyDeviceToHost && Size
             ? completing(cudaStreamLegacy, Copy)
             : observed(Copy());
}
CUDASAN_WRAP_OBSERVED(cudaMemcpy_ptds, (To, From, Size, Kind), void *To,
                      const void *From, size_t Size, cudaMemcpyKind Kind)
CUDASAN_WRAP_OBSERVED(cudaMemcpyAsync, (To, From, Size, Kind, Stream), void *To,
                      const void *From, size_t Size, cudaMemcpyKind Kind,
                      cudaStream_t Stream)
CUDASAN_WRAP_OBSERVED(cudaMemcpyFromSymbol, (To, Symbol, Size, Offset, Kind),
                      void *To, const void *Symbol, size_t Size, size_t Offset,
                      cudaMemcpyKind Kind)
