// The calls that allocate, free and ask about memory outside streams.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

namespace {

void allocate(Call &Api, void **Pointer, size_t Size, Origin From,
              unsigned Flags = 0) {
  at(Pointer) = nullptr;
  require(Size || !Api.isOfDriver() || From == Origin::Pinned);
  if (!Size)
    return;
  Api.requireSafeBesideCaptures();
  Region *New = Api.Context.Known.allocate(Size, From);
  require(New, cudaErrorMemoryAllocation);
  New->Flags = Flags;
  New->Owner = &Api.current();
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
    require(Free.Buffer->isAllocated());
    Free.Buffer->release();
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
  Api.Context.Known
      .add({static_cast<char *>(Pointer), Size, Origin::Registered, Flags})
      .Owner = &Api.current();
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

CUDASAN_API(cudaMemGetInfo, size_t *Free, size_t *Total) {
  setIfWanted(Free, Api.Context.Known.available());
  setIfWanted(Total, Api.Context.Known.total());
}

// Managed memory has only one place to be, so hints are just checked.

static void requirePlace(int Ordinal) {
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

// The driver API.

static void allocateRows(Call &Api, void **Pointer, size_t *Pitch, size_t Width,
                         size_t Height, unsigned ElementSize) {
  require(ElementSize == 4 || ElementSize == 8 || ElementSize == 16);
  CUDASAN_BODY_OF(cudaMallocPitch)(Api, Pointer, Pitch, Width, Height);
}

CUDASAN_CU(cuMemAlloc, _v2, 3020, CUDASAN_BODY_OF(cudaMalloc));
CUDASAN_CU(cuMemAllocPitch, _v2, 3020, allocateRows);
CUDASAN_CU(cuMemAllocManaged, , 6000, CUDASAN_BODY_OF(cudaMallocManaged));
CUDASAN_CU(cuMemAllocHost, _v2, 3020, CUDASAN_BODY_OF(cudaMallocHost));
CUDASAN_CU(cuMemHostAlloc, , 2020, CUDASAN_BODY_OF(cudaHostAlloc));
CUDASAN_CU(cuMemFree, _v2, 3020, CUDASAN_BODY_OF(cudaFree));
CUDASAN_CU(cuMemFreeHost, , 2000, CUDASAN_BODY_OF(cudaFreeHost));
CUDASAN_CU(cuMemHostRegister, _v2, 6050, CUDASAN_BODY_OF(cudaHostRegister));
CUDASAN_CU(cuMemHostUnregister, , 4000, CUDASAN_BODY_OF(cudaHostUnregister));
CUDASAN_CU(cuMemHostGetDevicePointer, _v2, 3020,
           CUDASAN_BODY_OF(cudaHostGetDevicePointer));
CUDASAN_CU(cuMemHostGetFlags, , 2030, CUDASAN_BODY_OF(cudaHostGetFlags));
CUDASAN_CU(cuMemGetInfo, _v2, 3020, CUDASAN_BODY_OF(cudaMemGetInfo));
CUDASAN_CU_BOTH(cuStreamAttachMemAsync, , _ptsz, 6000,
                CUDASAN_BODY_OF(cudaStreamAttachMemAsync));
CUDASAN_CU(cuMemAdvise, , 8000, advise<int>);
CUDASAN_CU_BOTH(cuMemPrefetchAsync, , _ptsz, 8000, Prefetch<int>::body);
#if CUDA_VERSION >= 12020
CUDASAN_CU(cuMemAdvise, _v2, 12020, advise<cudaMemLocation>);
CUDASAN_CU_BOTH(cuMemPrefetchAsync, _v2, _ptsz, 12020,
                PrefetchToLocation::body);
#endif
