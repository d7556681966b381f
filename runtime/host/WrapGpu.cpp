// Wrappers that only a build for the GPU has.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Streams/Streams.h"
#include "Streams/WrapStreams.inc"
#include "WrapLaunch.h"
#include "WrapMemory.h"

#include <cstring>

using namespace cudasan;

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

CUDASAN_WRAP(cudaError_t, cudaMallocMipmappedArray, cudaMipmappedArray_t *Array,
             const cudaChannelFormatDesc *Format, cudaExtent Extent,
             unsigned Levels, unsigned Flags) {
  return givingWay([&] {
    return CUDASAN_REAL(cudaMallocMipmappedArray)(Array, Format, Extent, Levels,
                                                  Flags);
  });
}

CUDASAN_WRAP(cudaError_t, cudaIpcOpenMemHandle, void **Pointer,
             cudaIpcMemHandle_t Handle, unsigned Flags) {
  return ifDone(CUDASAN_REAL(cudaIpcOpenMemHandle)(Pointer, Handle, Flags),
                [Pointer, Call = CUDASAN_CALL("cudaIpcOpenMemHandle")] {
                  events().attached(Call, wordOf(*Pointer), Source::Imported);
                });
}
CUDASAN_WRAP_DETACH(cudaIpcCloseMemHandle)

CUDASAN_WRAP(cudaError_t, cudaIpcOpenEventHandle, cudaEvent_t *Event,
             cudaIpcEventHandle_t Handle) {
  return ifDone(CUDASAN_REAL(cudaIpcOpenEventHandle)(Event, Handle),
                [] { events().streams().orderIsHidden(); });
}
CUDASAN_WRAP_HIDDEN_ORDER(cudaIpcGetEventHandle)
CUDASAN_WRAP_HIDDEN_ORDER(cudaImportExternalSemaphore)
CUDASAN_WRAP_MAY_WAIT(cudaFreeArray)
CUDASAN_WRAP_MAY_WAIT(cudaFreeMipmappedArray)

/// Most programs that look a function up want one that only fills in a struct.
static void entryPointTaken(const void *Symbol) {
  if (!std::strstr(static_cast<const char *>(Symbol), "cuTensorMap"))
    events().streams().orderIsHidden();
}

// The kernels of nvcc's objects are not checked, but they do order streams.
#define CUDASAN_WRAP_UNCHECKED(Suffix, Default)                                \
  extern "C" __attribute__((                                                   \
      weak)) decltype(cudaLaunchKernel) __real___cudaLaunchKernel##Suffix;     \
  CUDASAN_WRAP_LAUNCH(__cudaLaunchKernel##Suffix, Default)                     \
  CUDASAN_WRAP_AFTER(cudaGetDriverEntryPoint##Suffix, entryPointTaken(A))      \
  CUDASAN_WRAP_AFTER(cudaGetDriverEntryPointByVersion##Suffix,                 \
                     entryPointTaken(A))                                       \
  CUDASAN_WRAP_MAY_WAIT(cudaMemPrefetchBatchAsync##Suffix)
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_UNCHECKED)

#if CUDART_VERSION >= 12030
CUDASAN_WRAP_AFTER(cudaGraphConditionalHandleCreate, events().graphsMayLoop())
#endif

// The calls that programs start with, and so learn from that there is no GPU.

CUDASAN_WRAP_OBSERVED(cudaGetDeviceCount, (Count), int *Count)
CUDASAN_WRAP_OBSERVED(cudaGetDevice, (Ordinal), int *Ordinal)
CUDASAN_WRAP_OBSERVED(cudaSetDevice, (Ordinal), int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaSetDeviceFlags, (Flags), unsigned Flags)
CUDASAN_WRAP_OBSERVED(cudaDeviceGetAttribute, (Value, Which, Ordinal),
                      int *Value, cudaDeviceAttr Which, int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaEventCreate, (Event), cudaEvent_t *Event)
CUDASAN_WRAP_OBSERVED(cudaStreamCreate, (Stream), cudaStream_t *Stream)
CUDASAN_WRAP_OBSERVED(cudaStreamCreateWithFlags, (Stream, Flags),
                      cudaStream_t *Stream, unsigned Flags)

// A program may link either version of CUDA, and only 12 has the second name.
#undef cudaGetDeviceProperties
extern "C"
    __attribute__((weak)) cudaError_t __real_cudaGetDeviceProperties_v2(void *,
                                                                        int);
CUDASAN_WRAP_OBSERVED(cudaGetDeviceProperties, (Out, Ordinal), void *Out,
                      int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaGetDeviceProperties_v2, (Out, Ordinal), void *Out,
                      int Ordinal)
