// Wrappers of the calls that allocate and free.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Wrap.h"

using namespace cudasan;

extern "C" cudaError_t __real_cudaGetLastError();
extern "C" cudaError_t __real_cudaPeekAtLastError();

namespace {

uint64_t address(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

/// Makes \p Attempts in turn while memory is short. Those that failed leave no
/// trace in the last error.
template <class... Attempt> cudaError_t untilItFits(Attempt... Attempts) {
  const cudaError_t Before = CUDASAN_REAL(cudaPeekAtLastError)();
  cudaError_t Result = cudaSuccess;
  int Made = 0;
  (void)(((++Made, Result = Attempts()) == cudaErrorMemoryAllocation) && ...);
  if (Made > 1 && Result == cudaSuccess && Before == cudaSuccess)
    CUDASAN_REAL(cudaGetLastError)();
  return observed(Result);
}

/// Tries even if it was empty: another thread may just have emptied it.
template <class Attempt> auto afterEmptyingQuarantine(Attempt Allocate) {
  return [=] {
    events().memoryRanShort();
    return Allocate();
  };
}

template <class Attempt> cudaError_t givingWay(Attempt Allocate) {
  return untilItFits(Allocate, afterEmptyingQuarantine(Allocate));
}

/// No device has this much, and padding more could overflow.
bool canBePadded(size_t Size) { return Size && Size < size_t{1} << 48; }

/// \p Allocate takes whether to pad. \p Size gives the size afterwards.
template <class Allocator, class Sizer>
cudaError_t allocateTracked(const HostCall &Call, void **Pointer,
                            MemoryKind Kind, Allocator Allocate, Sizer Size) {
  bool Padded = true;
  auto WithPadding = [&] { return Allocate(true); };
  const cudaError_t Result =
      untilItFits(WithPadding, afterEmptyingQuarantine(WithPadding),
                  [&] { return Allocate(Padded = false); });
  if (Result == cudaSuccess && Padded)
    events().allocated(Call, address(*Pointer), Size(), Kind);
  else if (Result == cudaSuccess)
    events().allocatedWithoutPadding(address(*Pointer), Size());
  return Result;
}

template <class Allocator>
cudaError_t allocateBytes(const HostCall &Call, void **Pointer, size_t Size,
                          MemoryKind Kind, Allocator Allocate) {
  if (!canBePadded(Size))
    return observed(Allocate(Size));
  return allocateTracked(
      Call, Pointer, Kind,
      [&](bool Pad) { return Allocate(Pad ? abi::paddedEnd(Size) : Size); },
      [&] { return Size; });
}

extern "C" cudaError_t __real_cudaMallocPitch(void **, size_t *, size_t,
                                              size_t);

/// The object is all rows at their pitch. A pitch is a whole number of
/// granules, so one more row holds the padding.
cudaError_t allocateRows(const HostCall &Call, void **Pointer, size_t *Pitch,
                         size_t Width, size_t Rows) {
  return allocateTracked(
      Call, Pointer, MemoryKind::Device,
      [&](bool Pad) {
        return CUDASAN_REAL(cudaMallocPitch)(Pointer, Pitch, Width, Rows + Pad);
      },
      [&] { return *Pitch * Rows; });
}

/// \p Free is the real call. Given an address that is never valid, it sets the
/// last error as the refused call would have.
template <class RealFree>
cudaError_t finishFree(FreeOutcome Outcome, const HostCall &Call, void *Pointer,
                       RealFree Free) {
  if (Outcome == FreeOutcome::Done)
    return cudaSuccess;
  if (Outcome == FreeOutcome::Refused)
    return Free(reinterpret_cast<void *>(1));
  const cudaError_t Result = observed(Free(Pointer));
  if (Result == cudaErrorInvalidValue)
    events().freeRejected(Call, address(Pointer));
  return Result;
}

cudaError_t freeTracked(const HostCall &Call, void *Pointer, FreeFamily Family,
                        cudaError_t (*Free)(void *)) {
  if (!Pointer)
    return observed(Free(Pointer));
  return finishFree(events().freeing(Call, address(Pointer), Family), Call,
                    Pointer, Free);
}

/// Stream-ordered memory is not tracked, but this call also takes cudaMalloc's.
cudaError_t freeInStream(const HostCall &Call, void *Pointer,
                         cudaStream_t Stream,
                         cudaError_t (*Free)(void *, cudaStream_t)) {
  if (events().freeingUnheld(Call, address(Pointer), FreeFamily::Device) ==
      FreeOutcome::Refused)
    Pointer = reinterpret_cast<void *>(1);
  return observed(Free(Pointer, Stream));
}

} // namespace

CUDASAN_WRAP(cudaError_t, cudaMalloc, void **Pointer, size_t Size) {
  return allocateBytes(
      CUDASAN_CALL("cudaMalloc"), Pointer, Size, MemoryKind::Device,
      [&](size_t Bytes) { return CUDASAN_REAL(cudaMalloc)(Pointer, Bytes); });
}

CUDASAN_WRAP(cudaError_t, cudaMallocManaged, void **Pointer, size_t Size,
             unsigned Flags) {
  return allocateBytes(CUDASAN_CALL("cudaMallocManaged"), Pointer, Size,
                       MemoryKind::Managed, [&](size_t Bytes) {
                         return CUDASAN_REAL(cudaMallocManaged)(Pointer, Bytes,
                                                                Flags);
                       });
}

CUDASAN_WRAP(cudaError_t, cudaMallocHost, void **Pointer, size_t Size) {
  return allocateBytes(CUDASAN_CALL("cudaMallocHost"), Pointer, Size,
                       MemoryKind::Pinned, [&](size_t Bytes) {
                         return CUDASAN_REAL(cudaMallocHost)(Pointer, Bytes);
                       });
}

CUDASAN_WRAP(cudaError_t, cudaHostAlloc, void **Pointer, size_t Size,
             unsigned Flags) {
  return allocateBytes(CUDASAN_CALL("cudaHostAlloc"), Pointer, Size,
                       MemoryKind::Pinned, [&](size_t Bytes) {
                         return CUDASAN_REAL(cudaHostAlloc)(Pointer, Bytes,
                                                            Flags);
                       });
}

CUDASAN_WRAP(cudaError_t, cudaMallocPitch, void **Pointer, size_t *Pitch,
             size_t Width, size_t Height) {
  if (!Width || !canBePadded(Height))
    return observed(
        CUDASAN_REAL(cudaMallocPitch)(Pointer, Pitch, Width, Height));
  return allocateRows(CUDASAN_CALL("cudaMallocPitch"), Pointer, Pitch, Width,
                      Height);
}

CUDASAN_WRAP(cudaError_t, cudaMalloc3D, cudaPitchedPtr *Pitched,
             cudaExtent Extent) {
  size_t Rows = 0;
  if (!Pitched || !Extent.width ||
      __builtin_mul_overflow(Extent.height, Extent.depth, &Rows) ||
      !canBePadded(Rows))
    return observed(CUDASAN_REAL(cudaMalloc3D)(Pitched, Extent));
  Pitched->xsize = Extent.width;
  Pitched->ysize = Extent.height;
  return allocateRows(CUDASAN_CALL("cudaMalloc3D"), &Pitched->ptr,
                      &Pitched->pitch, Extent.width, Rows);
}

CUDASAN_WRAP(cudaError_t, cudaFree, void *Pointer) {
  return freeTracked(CUDASAN_CALL("cudaFree"), Pointer, FreeFamily::Device,
                     CUDASAN_REAL(cudaFree));
}

CUDASAN_WRAP(cudaError_t, cudaFreeHost, void *Pointer) {
  return freeTracked(CUDASAN_CALL("cudaFreeHost"), Pointer, FreeFamily::Host,
                     CUDASAN_REAL(cudaFreeHost));
}

CUDASAN_WRAP(cudaError_t, cudaFreeAsync, void *Pointer, cudaStream_t Stream) {
  return freeInStream(CUDASAN_CALL("cudaFreeAsync"), Pointer, Stream,
                      CUDASAN_REAL(cudaFreeAsync));
}

CUDASAN_WRAP(cudaError_t, cudaFreeAsync_ptsz, void *Pointer,
             cudaStream_t Stream) {
  return freeInStream(CUDASAN_CALL("cudaFreeAsync"), Pointer, Stream,
                      CUDASAN_REAL(cudaFreeAsync_ptsz));
}

// Memory that is not tracked must not fail for the quarantine's sake either.

CUDASAN_WRAP(cudaError_t, cudaMallocAsync, void **Pointer, size_t Size,
             cudaStream_t Stream) {
  return givingWay(
      [&] { return CUDASAN_REAL(cudaMallocAsync)(Pointer, Size, Stream); });
}

CUDASAN_WRAP(cudaError_t, cudaMallocAsync_ptsz, void **Pointer, size_t Size,
             cudaStream_t Stream) {
  return givingWay([&] {
    return CUDASAN_REAL(cudaMallocAsync_ptsz)(Pointer, Size, Stream);
  });
}

CUDASAN_WRAP(cudaError_t, cudaMallocFromPoolAsync, void **Pointer, size_t Size,
             cudaMemPool_t Pool, cudaStream_t Stream) {
  return givingWay([&] {
    return CUDASAN_REAL(cudaMallocFromPoolAsync)(Pointer, Size, Pool, Stream);
  });
}

CUDASAN_WRAP(cudaError_t, cudaMallocArray, cudaArray_t *Array,
             const cudaChannelFormatDesc *Format, size_t Width, size_t Height,
             unsigned Flags) {
  return givingWay([&] {
    return CUDASAN_REAL(cudaMallocArray)(Array, Format, Width, Height, Flags);
  });
}

CUDASAN_WRAP(cudaError_t, cudaMalloc3DArray, cudaArray_t *Array,
             const cudaChannelFormatDesc *Format, cudaExtent Extent,
             unsigned Flags) {
  return givingWay([&] {
    return CUDASAN_REAL(cudaMalloc3DArray)(Array, Format, Extent, Flags);
  });
}

/// Whoever asks what is free may be about to take it by means that we cannot
/// see, or to check that a free gave it back.
CUDASAN_WRAP(cudaError_t, cudaMemGetInfo, size_t *Free, size_t *Total) {
  events().memoryRanShort();
  return observed(CUDASAN_REAL(cudaMemGetInfo)(Free, Total));
}

CUDASAN_WRAP(cudaError_t, cudaDeviceEnablePeerAccess, int Peer,
             unsigned Flags) {
  events().peerAccessEnabled();
  return observed(CUDASAN_REAL(cudaDeviceEnablePeerAccess)(Peer, Flags));
}
