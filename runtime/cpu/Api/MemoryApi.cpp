// The calls that allocate, free and ask about memory outside streams.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Entry.h"

using namespace cudasan::cpu;

namespace {

void allocate(Call &Api, void **Pointer, size_t Size, Origin From,
              unsigned Flags = 0) {
  at(Pointer) = nullptr;
  if (!Size)
    return;
  Api.requireSafeBesideCaptures();
  Region *New = Api.Context.Known.allocate(Size, From);
  require(New, cudaErrorMemoryAllocation);
  New->Flags = Flags;
  *Pointer = New->Begin;
}

/// Waits for the kernels that may be using the memory.
void removeWhenIdle(Call &Api, void *Pointer) {
  Api.requireSafeBesideCaptures();
  Api.awaitDevice();
  // Another thread may have freed it meanwhile.
  Api.Context.Known.remove(at(Api.Context.Known.startingAt(Pointer)));
}

const Region &hostRegion(Call &Api, void *Pointer) {
  const Region &Found = at(Api.Context.Known.containing(Pointer));
  require(!Found.isDeviceOnly());
  return Found;
}

void requireManaged(Call &Api, const void *Pointer, size_t Size) {
  const Region &Found = at(Api.Context.Known.containing(Pointer));
  require(Found.isManaged() && Found.reaches(Pointer, Size));
}

} // namespace

CUDASAN_API(cudaMalloc, void **Pointer, size_t Size) {
  allocate(Api, Pointer, Size, Origin::Device);
}

CUDASAN_API(cudaMallocManaged, void **Pointer, size_t Size, unsigned Flags) {
  require(Flags == cudaMemAttachGlobal || Flags == cudaMemAttachHost);
  allocate(Api, Pointer, Size, Origin::Managed);
}

CUDASAN_API(cudaMallocHost, void **Pointer, size_t Size) {
  allocate(Api, Pointer, Size, Origin::Pinned);
}

CUDASAN_API(cudaHostAlloc, void **Pointer, size_t Size, unsigned Flags) {
  require(!(Flags & ~(cudaHostAllocPortable | cudaHostAllocMapped |
                      cudaHostAllocWriteCombined)));
  allocate(Api, Pointer, Size, Origin::Pinned, Flags);
}

CUDASAN_API(cudaMallocPitch, void **Pointer, size_t *Pitch, size_t Width,
            size_t Height) {
  at(Pitch) = (Width + Arena::Alignment - 1) & -Arena::Alignment;
  size_t Size = 0;
  require(*Pitch >= Width && !__builtin_mul_overflow(*Pitch, Height, &Size),
          cudaErrorMemoryAllocation);
  allocate(Api, Pointer, Size, Origin::Device);
}

CUDASAN_API(cudaMalloc3D, cudaPitchedPtr *Out, cudaExtent Extent) {
  at(Out) = {nullptr, 0, Extent.width, Extent.height};
  size_t Rows = 0;
  require(!__builtin_mul_overflow(Extent.height, Extent.depth, &Rows),
          cudaErrorMemoryAllocation);
  CUDASAN_BODY_OF(cudaMallocPitch)(Api, &Out->ptr, &Out->pitch, Extent.width,
                                   Rows);
}

CUDASAN_API(cudaFree, void *Pointer) {
  if (!Pointer)
    return;
  const Region &Found = at(Api.Context.Known.startingAt(Pointer));
  if (Found.From == Origin::Pool) {
    Api.Context.Known.remove(Found);
  } else if (Found.From == Origin::Graph) {
    const FreeWork Free = graphFree(Api, Pointer);
    require(Free.Buffer->WhileAllocated != nullptr);
    Free.Buffer->WhileAllocated = nullptr;
  } else {
    require(Found.From == Origin::Device || Found.From == Origin::Managed);
    removeWhenIdle(Api, Pointer);
  }
}

CUDASAN_API(cudaFreeHost, void *Pointer) {
  if (!Pointer)
    return;
  require(at(Api.Context.Known.startingAt(Pointer)).From == Origin::Pinned);
  removeWhenIdle(Api, Pointer);
}

CUDASAN_API(cudaHostRegister, void *Pointer, size_t Size, unsigned Flags) {
  require(Pointer && Size &&
          !(Flags & ~(cudaHostRegisterPortable | cudaHostRegisterMapped |
                      cudaHostRegisterIoMemory | cudaHostRegisterReadOnly)));
  if (const Region *Taken = Api.Context.Known.overlapping(Pointer, Size))
    fail(Taken->From == Origin::Registered
             ? cudaErrorHostMemoryAlreadyRegistered
             : cudaErrorInvalidValue);
  Api.Context.Known.add(
      {static_cast<char *>(Pointer), Size, Origin::Registered, Flags});
}

CUDASAN_API(cudaHostUnregister, void *Pointer) {
  const Region *Found = Api.Context.Known.containing(Pointer);
  require(Found,
          Pointer ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue);
  require(Found->From == Origin::Registered && Found->Begin == Pointer);
  removeWhenIdle(Api, Pointer);
}

CUDASAN_API(cudaHostGetDevicePointer, void **OnDevice, void *OnHost,
            unsigned Flags) {
  require(!Flags);
  hostRegion(Api, OnHost);
  at(OnDevice) = OnHost;
}

CUDASAN_API(cudaHostGetFlags, unsigned *Flags, void *Pointer) {
  at(Flags) = hostRegion(Api, Pointer).Flags | cudaHostAllocMapped;
}

CUDASAN_API(cudaPointerGetAttributes, cudaPointerAttributes *Out,
            const void *Pointer) {
  cudaPointerAttributes &A = at(Out) = {};
  const Region *Found = Api.Context.Known.containing(Pointer);
  A.type = !Found                  ? cudaMemoryTypeUnregistered
           : Found->isDeviceOnly() ? cudaMemoryTypeDevice
           : Found->isOnHost()     ? cudaMemoryTypeHost
                                   : cudaMemoryTypeManaged;
  A.device = Found ? 0 : cudaInvalidDeviceId;
  A.devicePointer = Found ? const_cast<void *>(Pointer) : nullptr;
  A.hostPointer =
      A.type == cudaMemoryTypeDevice ? nullptr : const_cast<void *>(Pointer);
}

CUDASAN_API(cudaMemGetInfo, size_t *Free, size_t *Total) {
  setIfWanted(Free, Api.Context.Known.available());
  setIfWanted(Total, Api.Context.Known.total());
}

// Managed memory has only one place to be, so hints are just checked.

[[maybe_unused]] static void requirePlace(int Ordinal) {
  require(Ordinal == 0 || Ordinal == cudaCpuDeviceId, cudaErrorInvalidDevice);
}

static void requirePlace(cudaMemLocation Place) {
  require(Place.type != cudaMemLocationTypeInvalid);
  if (Place.type == cudaMemLocationTypeDevice)
    requireDevice(Place.id);
}

template <class Location>
static void advise(Call &Api, const void *Pointer, size_t Size,
                   cudaMemoryAdvise Advice, Location Place) {
  require(Size && Advice >= cudaMemAdviseSetReadMostly &&
          Advice <= cudaMemAdviseUnsetAccessedBy);
  requireManaged(Api, Pointer, Size);
  if (Advice == cudaMemAdviseSetPreferredLocation ||
      Advice >= cudaMemAdviseSetAccessedBy)
    requirePlace(Place);
}

template <class Location, class... Flags> struct Prefetch {
  static void body(Call &Api, const void *Pointer, size_t Size, Location Place,
                   Flags..., cudaStream_t Stream) {
    Api.stream(Stream);
    requirePlace(Place);
    requireManaged(Api, Pointer, Size);
  }
};
using PrefetchToLocation = Prefetch<cudaMemLocation, unsigned>;

CUDASAN_EXPORT(CUDASAN_NEWER(cudaMemAdvise), advise<cudaMemLocation>);
CUDASAN_EXPORT_BOTH(CUDASAN_NEWER(cudaMemPrefetchAsync), _ptsz,
                    PrefetchToLocation::body);
#if CUDART_VERSION < 13000
CUDASAN_EXPORT(cudaMemAdvise, advise<int>);
CUDASAN_EXPORT_BOTH(cudaMemPrefetchAsync, _ptsz, Prefetch<int>::body);
#endif

CUDASAN_STREAM_API(cudaStreamAttachMemAsync, cudaStream_t Stream, void *Pointer,
                   size_t Size, unsigned) {
  Api.stream(Stream);
  requireManaged(Api, Pointer, Size);
}
