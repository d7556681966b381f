// What the wrappers of copies and sets share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RANGES_CHECKED_H
#define CUDASAN_RUNTIME_HOST_RANGES_CHECKED_H

#include "../Streams/Graphs.h"
#include "../Wrap.h"
#include "RangeChecker.h"

#include <cuda.h>

struct cudaGraphNodeParams;

namespace cudasan {

/// Each kind of side, from a pointer or from a CUdeviceptr.
template <class Address> Span linear(Address Begin, uint64_t Size) {
  return linearSpan(wordOf(Begin), Size);
}
template <class Address>
Span rows(Address Begin, uint64_t Pitch, uint64_t Width, uint64_t Height) {
  return boxSpan({wordOf(Begin), Pitch, Height}, {}, {Width, Height, 1});
}
Span inSymbol(const void *Symbol, uint64_t Offset, uint64_t Size);

inline Copies copy(Span To, Span From,
                   cudaMemcpyKind Kind = cudaMemcpyDefault) {
  return {{To, From, Kind == cudaMemcpyDeviceToHost && From.Size}};
}
inline Copies fill(Span To) { return {{To, {}, false, true}}; }
template <class To, class From>
Copies copy1D(To Target, From Source, uint64_t Size,
              cudaMemcpyKind Kind = cudaMemcpyDefault) {
  return copy(linear(Target, Size), linear(Source, Size), Kind);
}

/// What an array's extents count in bytes, or 0 if that is not plain.
uint64_t elementSize(cudaArray_t Array);

// A null description is left for CUDA to refuse.

template <class Parameters> Copies copy3D(const Parameters *P) {
  if (!P)
    return {};
  cudaArray_t Array = P->dstArray ? P->dstArray : P->srcArray;
  const Triple Extent = {times(P->extent.width, Array ? elementSize(Array) : 1),
                         P->extent.height, P->extent.depth};
  auto Side = [&](cudaArray_t In, const cudaPitchedPtr &Rows, cudaPos At) {
    return In ? Span()
              : boxSpan({wordOf(Rows.ptr), Rows.pitch, Rows.ysize},
                        {At.x, At.y, At.z}, Extent);
  };
  return copy(Side(P->dstArray, P->dstPtr, P->dstPos),
              Side(P->srcArray, P->srcPtr, P->srcPos));
}

template <class Parameters> Copies fillNode(const Parameters *P) {
  return P ? fill(rows(P->dst, P->pitch, times(P->width, P->elementSize),
                       P->height))
           : Copies();
}

Copies copyBatch(const uint64_t *To, const uint64_t *From, const size_t *Sizes,
                 size_t Count);
/// The runtime's and the driver's operations have one layout.
Copies copy3DBatch(const void *Operations, size_t Count);

Copies copiesOf(const cudaGraphNodeParams *Node);

/// Sets the last error, and returns it, as a call with a bad range does.
cudaError_t refusedCopy();
void announceCopies(const CopyCall &Call, const Copies &Done);

/// Makes the call \p Real unless what it asks for is out of range.
template <class RealCall>
auto checked(const CopyCall &Call, const Copies &Asked, RealCall Real) {
  using Result = decltype(Real());
  constexpr bool IsDriver = std::is_same_v<Result, CUresult>;
  if (!events().ranges().permits(Call, Asked))
    return static_cast<Result>(IsDriver ? cudaErrorInvalidValue
                                        : refusedCopy());
  // The two APIs give their errors the same numbers.
  auto Make = [&] { return static_cast<cudaError_t>(Real()); };
  const bool Waits =
      Call.Stream && !Call.IsAsync && !Asked.empty() && Asked[0].IsToHost;
  const cudaError_t Status =
      Waits ? completing(Call.Stream, Make) : observed(Make());
  if (Status == cudaSuccess)
    announceCopies(Call, Asked);
  else if (Status == cudaErrorInvalidValue)
    events().ranges().rejected(Call, Asked);
  return static_cast<Result>(Status);
}

} // namespace cudasan

#define CUDASAN_LIST(...) __VA_ARGS__

// In these, Parameters and Arguments are lists in parentheses, and Asked is the
// Copies that they stand for. The including file defines CUDASAN_COPY_RESULT,
// and CUDASAN_COPY_REAL(Symbol), the function that is wrapped.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDASAN_CHECKED(Symbol, Api, Stream, IsAsync, Parameters, Arguments,   \
                        Asked)                                                 \
  CUDASAN_WRAP(CUDASAN_COPY_RESULT, Symbol, CUDASAN_LIST Parameters) {         \
    return cudasan::checked(                                                   \
        {#Api, __builtin_return_address(0), Stream, IsAsync}, Asked,           \
        [&] { return CUDASAN_COPY_REAL(Symbol) Arguments; });                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// \p Graph, one of the parameters, is executable.
#define CUDASAN_CHECKED_UPDATE(Name, Parameters, Arguments, Asked)             \
  CUDASAN_CHECKED_NODE(Name, Parameters, Arguments,                            \
                       (events().graphs().changed(Graph), Asked))
#define CUDASAN_CHECKED_NODE(Name, ...)                                        \
  CUDASAN_CHECKED(Name, Name, std::nullopt, true, __VA_ARGS__)

/// \p Version is empty, or what cuda.h appends to the name.
#define CUDASAN_CHECKED_BLOCKING(Name, Version, ...)                           \
  CUDASAN_CHECKED(Name##Version, Name, cudaStreamLegacy, false, __VA_ARGS__)   \
  CUDASAN_CHECKED(Name##Version##_ptds, Name, cudaStreamPerThread, false,      \
                  __VA_ARGS__)

/// One of the parameters is named Stream.
#define CUDASAN_CHECKED_ASYNC(Name, Version, ...)                              \
  CUDASAN_CHECKED(Name##Version, Name, Stream ? Stream : cudaStreamLegacy,     \
                  true, __VA_ARGS__)                                           \
  CUDASAN_CHECKED(Name##Version##_ptsz, Name,                                  \
                  Stream ? Stream : cudaStreamPerThread, true, __VA_ARGS__)

/// A call and its asynchronous form, on either default stream.
#define CUDASAN_CHECKED_FAMILY(Name, Version, AsyncVersion, Parameters,        \
                               Arguments, Asked)                               \
  CUDASAN_CHECKED_BLOCKING(Name, Version, Parameters, Arguments, Asked)        \
  CUDASAN_CHECKED_ASYNC(Name##Async, AsyncVersion,                             \
                        (CUDASAN_LIST Parameters, cudaStream_t Stream),        \
                        (CUDASAN_LIST Arguments, Stream), Asked)

#endif
