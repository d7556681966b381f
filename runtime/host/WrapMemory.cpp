// Wrappers of the calls that allocate and free.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "WrapMemory.h"

#include "Streams/Streams.h"

using namespace cudasan;

static void *pointerTo(uint64_t Address) {
  return reinterpret_cast<void *>(Address);
}

/// The arguments that follow the size end \p Arguments.
#define CUDASAN_WRAP_ALLOCATION(Name, Kind, Arguments, ...)                    \
  CUDASAN_WRAP(cudaError_t, Name, void **Pointer, __VA_ARGS__) {               \
    return allocateBytes(CUDASAN_CALL(#Name), Size, MemoryKind::Kind,          \
                         allocatorOf(Pointer, [&](size_t Bytes) {              \
                           return CUDASAN_REAL(Name) Arguments;                \
                         }));                                                  \
  }
CUDASAN_WRAP_ALLOCATION(cudaMalloc, Device, (Pointer, Bytes), size_t Size)
CUDASAN_WRAP_ALLOCATION(cudaMallocManaged, Managed, (Pointer, Bytes, Flags),
                        size_t Size, unsigned Flags)
CUDASAN_WRAP_ALLOCATION(cudaMallocHost, Pinned, (Pointer, Bytes), size_t Size)
CUDASAN_WRAP_ALLOCATION(cudaHostAlloc, Pinned, (Pointer, Bytes, Flags),
                        size_t Size, unsigned Flags)

CUDASAN_WRAP(cudaError_t, cudaMallocPitch, void **Pointer, size_t *Pitch,
             size_t Width, size_t Height) {
  return allocateRows(CUDASAN_CALL("cudaMallocPitch"), Width, Height, Pitch,
                      allocatorOf(Pointer, [&](size_t Rows) {
                        return CUDASAN_REAL(cudaMallocPitch)(Pointer, Pitch,
                                                             Width, Rows);
                      }));
}

CUDASAN_WRAP(cudaError_t, cudaMalloc3D, cudaPitchedPtr *Pitched,
             cudaExtent Extent) {
  size_t AllRows = 0;
  if (!Pitched || !Extent.width ||
      __builtin_mul_overflow(Extent.height, Extent.depth, &AllRows) ||
      !canBePadded(AllRows))
    return observed(CUDASAN_REAL(cudaMalloc3D)(Pitched, Extent));
  Pitched->xsize = Extent.width;
  Pitched->ysize = Extent.height;
  return allocateRows(CUDASAN_CALL("cudaMalloc3D"), Extent.width, AllRows,
                      &Pitched->pitch,
                      allocatorOf(&Pitched->ptr, [&](size_t Rows) {
                        return CUDASAN_REAL(cudaMallocPitch)(
                            &Pitched->ptr, &Pitched->pitch, Extent.width, Rows);
                      }));
}

#define CUDASAN_WRAP_FREE(Name, Family)                                        \
  CUDASAN_WRAP(cudaError_t, Name, void *Pointer) {                             \
    return freeNow(CUDASAN_CALL(#Name), wordOf(Pointer), FreeFamily::Family,   \
                   [](uint64_t Address) {                                      \
                     return CUDASAN_REAL(Name)(pointerTo(Address));            \
                   });                                                         \
  }
CUDASAN_WRAP_FREE(cudaFree, Device)
CUDASAN_WRAP_FREE(cudaFreeHost, Host)

#define CUDASAN_WRAP_ORDERED(Suffix, Default)                                  \
  CUDASAN_WRAP(cudaError_t, cudaMallocAsync##Suffix, void **Pointer,           \
               size_t Size, cudaStream_t Stream) {                             \
    return allocateInOrder(CUDASAN_CALL("cudaMallocAsync"), Size,              \
                           orDefault(Stream, Default),                         \
                           allocatorOf(Pointer, [&](size_t Bytes) {            \
                             return CUDASAN_REAL(cudaMallocAsync##Suffix)(     \
                                 Pointer, Bytes, Stream);                      \
                           }));                                                \
  }                                                                            \
  CUDASAN_WRAP(cudaError_t, cudaMallocFromPoolAsync##Suffix, void **Pointer,   \
               size_t Size, cudaMemPool_t Pool, cudaStream_t Stream) {         \
    return allocateInOrder(                                                    \
        CUDASAN_CALL("cudaMallocFromPoolAsync"), Size,                         \
        orDefault(Stream, Default), allocatorOf(Pointer, [&](size_t Bytes) {   \
          return CUDASAN_REAL(cudaMallocFromPoolAsync##Suffix)(Pointer, Bytes, \
                                                               Pool, Stream);  \
        }));                                                                   \
  }                                                                            \
  CUDASAN_WRAP(cudaError_t, cudaFreeAsync##Suffix, void *Pointer,              \
               cudaStream_t Stream) {                                          \
    bindContext(orDefault(Stream, Default));                                   \
    return freeInOrder(CUDASAN_CALL("cudaFreeAsync"), wordOf(Pointer),         \
                       orDefault(Stream, Default), [&](uint64_t Address) {     \
                         return CUDASAN_REAL(cudaFreeAsync##Suffix)(           \
                             pointerTo(Address), Stream);                      \
                       });                                                     \
  }
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_ORDERED)

CUDASAN_WRAP(cudaError_t, cudaHostRegister, void *Pointer, size_t Size,
             unsigned Flags) {
  return ifDone(CUDASAN_REAL(cudaHostRegister)(Pointer, Size, Flags),
                [Call = CUDASAN_CALL("cudaHostRegister"), Pointer] {
                  events().attached(Call, wordOf(Pointer), Source::Registered);
                });
}

CUDASAN_WRAP_DETACH(cudaHostUnregister)

/// Whoever asks what is free may be about to take it by means that we cannot
/// see, or to check that a free gave it back.
CUDASAN_WRAP(cudaError_t, cudaMemGetInfo, size_t *Free, size_t *Total) {
  events().memoryQueried();
  return observed(CUDASAN_REAL(cudaMemGetInfo)(Free, Total));
}

CUDASAN_WRAP(cudaError_t, cudaMemPoolGetAttribute, cudaMemPool_t Pool,
             cudaMemPoolAttr Which, void *Value) {
  if (Which >= cudaMemPoolAttrReservedMemCurrent)
    events().streams().poolInspected();
  return observed(CUDASAN_REAL(cudaMemPoolGetAttribute)(Pool, Which, Value));
}
CUDASAN_WRAP_BEFORE(cudaMemPoolTrimTo, events().streams().poolInspected())
CUDASAN_WRAP_BEFORE(cudaMemPoolDestroy, events().streams().poolInspected())
CUDASAN_WRAP_BEFORE(cudaDeviceEnablePeerAccess, events().peerAccessEnabled())
