// Wrappers of the driver API, but for its copies and virtual memory management.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver.h"
#include "Streams/Graphs.h"
#include "WrapLaunch.h"
#include "WrapMemory.h"

// The two APIs give their errors the same numbers.
#undef CUDASAN_FIND_REAL
#define CUDASAN_FIND_REAL(Name) CUDASAN_DRIVER_AS(anyDriverCall, #Name)
#include "Streams/WrapStreams.inc"

// Programs that were built with an older cuda.h have these names.
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync

using namespace cudasan;

CUresult anyDriverCall(void *, void *, void *, void *, void *, void *, void *,
                       void *);

#define CUDASAN_WRAP_ALLOCATION(Name, Suffix, Kind, Arguments, ...)            \
  CUDASAN_WRAP(cudaError_t, Name##Suffix, __VA_ARGS__) {                       \
    return allocateBytes(CUDASAN_CALL(#Name), Size, MemoryKind::Kind,          \
                         allocatorOf(Out, [&](size_t Bytes) {                  \
                           return CUDASAN_DRIVER(Name) Arguments;              \
                         }));                                                  \
  }
CUDASAN_WRAP_ALLOCATION(cuMemAlloc, _v2, Device, (Out, Bytes), CUdeviceptr *Out,
                        size_t Size)
CUDASAN_WRAP_ALLOCATION(cuMemAllocManaged, , Managed, (Out, Bytes, Flags),
                        CUdeviceptr *Out, size_t Size, unsigned Flags)
CUDASAN_WRAP_ALLOCATION(cuMemAllocHost, _v2, Pinned, (Out, Bytes), void **Out,
                        size_t Size)
CUDASAN_WRAP_ALLOCATION(cuMemHostAlloc, , Pinned, (Out, Bytes, Flags),
                        void **Out, size_t Size, unsigned Flags)

CUDASAN_WRAP(cudaError_t, cuMemAllocPitch_v2, CUdeviceptr *Out, size_t *Pitch,
             size_t Width, size_t Height, unsigned ElementSize) {
  return allocateRows(CUDASAN_CALL("cuMemAllocPitch"), Width, Height, Pitch,
                      allocatorOf(Out, [&](size_t Rows) {
                        return CUDASAN_DRIVER(cuMemAllocPitch)(
                            Out, Pitch, Width, Rows, ElementSize);
                      }));
}

CUDASAN_WRAP(cudaError_t, cuMemFree_v2, CUdeviceptr Pointer) {
  return freeNow(CUDASAN_CALL("cuMemFree"), Pointer, FreeFamily::Device,
                 [](uint64_t Address) {
                   return cudaError_t(CUDASAN_DRIVER(cuMemFree)(Address));
                 });
}

CUDASAN_WRAP(cudaError_t, cuMemFreeHost, void *Pointer) {
  return freeNow(CUDASAN_CALL("cuMemFreeHost"), wordOf(Pointer),
                 FreeFamily::Host, [](uint64_t Address) {
                   return cudaError_t(CUDASAN_DRIVER(cuMemFreeHost)(
                       reinterpret_cast<void *>(Address)));
                 });
}

#define CUDASAN_WRAP_ORDERED(Suffix, Default)                                  \
  CUDASAN_WRAP(cudaError_t, cuMemAllocAsync##Suffix, CUdeviceptr *Out,         \
               size_t Size, CUstream Stream) {                                 \
    Stream = orDefault(Stream, Default);                                       \
    return allocateInOrder(CUDASAN_CALL("cuMemAllocAsync"), Size, Stream,      \
                           allocatorOf(Out, [&](size_t Bytes) {                \
                             return CUDASAN_DRIVER(cuMemAllocAsync)(           \
                                 Out, Bytes, Stream);                          \
                           }));                                                \
  }                                                                            \
  CUDASAN_WRAP(cudaError_t, cuMemAllocFromPoolAsync##Suffix, CUdeviceptr *Out, \
               size_t Size, CUmemoryPool Pool, CUstream Stream) {              \
    Stream = orDefault(Stream, Default);                                       \
    return allocateInOrder(CUDASAN_CALL("cuMemAllocFromPoolAsync"), Size,      \
                           Stream, allocatorOf(Out, [&](size_t Bytes) {        \
                             return CUDASAN_DRIVER(cuMemAllocFromPoolAsync)(   \
                                 Out, Bytes, Pool, Stream);                    \
                           }));                                                \
  }                                                                            \
  CUDASAN_WRAP(cudaError_t, cuMemFreeAsync##Suffix, CUdeviceptr Pointer,       \
               CUstream Stream) {                                              \
    Stream = orDefault(Stream, Default);                                       \
    return freeInOrder(CUDASAN_CALL("cuMemFreeAsync"), Pointer, Stream,        \
                       [&](uint64_t Address) {                                 \
                         return cudaError_t(                                   \
                             CUDASAN_DRIVER(cuMemFreeAsync)(Address, Stream)); \
                       });                                                     \
  }
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_ORDERED)

CUDASAN_WRAP_ANY(cuMemHostRegister_v2,
                 ifDone(Real(), [A, Call = CUDASAN_CALL("cuMemHostRegister")] {
                   events().attached(Call, wordOf(A), Source::Registered);
                 }))
CUDASAN_WRAP_DETACH(cuMemHostUnregister)
CUDASAN_WRAP_DETACH(cuIpcCloseMemHandle)

CUDASAN_WRAP(cudaError_t, cuIpcOpenMemHandle_v2, CUdeviceptr *Out,
             CUipcMemHandle Handle, unsigned Flags) {
  return ifDone(
      cudaError_t(CUDASAN_DRIVER(cuIpcOpenMemHandle)(Out, Handle, Flags)),
      [Out, Call = CUDASAN_CALL("cuIpcOpenMemHandle")] {
        events().attached(Call, *Out, Source::Imported);
      });
}

CUDASAN_WRAP_ANY(cuMemCreate, givingWay(Real))
CUDASAN_WRAP_ANY(cuArrayCreate_v2, givingWay(Real))
CUDASAN_WRAP_ANY(cuArray3DCreate_v2, givingWay(Real))
CUDASAN_WRAP_BEFORE(cuMemGetInfo_v2, events().memoryQueried())
CUDASAN_WRAP_BEFORE(cuMemPoolGetAttribute, events().streams().poolInspected())
CUDASAN_WRAP_BEFORE(cuMemPoolTrimTo, events().streams().poolInspected())
CUDASAN_WRAP_BEFORE(cuMemPoolDestroy, events().streams().poolInspected())
CUDASAN_WRAP_BEFORE(cuCtxEnablePeerAccess, events().peerAccessEnabled())

static CUfunction asFunction(const void *Handle) {
  return static_cast<CUfunction>(const_cast<void *>(Handle));
}

/// A cooperative launch lacks the last parameter, which does no harm.
#define CUDASAN_WRAP_DRIVER_LAUNCH(Name, Default)                              \
  CUDASAN_WRAP(cudaError_t, Name, CUfunction Kernel, unsigned GridX,           \
               unsigned GridY, unsigned GridZ, unsigned X, unsigned Y,         \
               unsigned Z, unsigned SharedBytes, CUstream Stream,              \
               void **Arguments, void **Extra) {                               \
    return launchKernel(CUDASAN_CALL(#Name), Kernel, {GridX, GridY, GridZ},    \
                        {X, Y, Z}, Arguments, orDefault(Stream, Default),      \
                        [&](const void *Chosen, void **Given) {                \
                          return CUDASAN_DRIVER_AS(cuLaunchKernel, #Name)(     \
                              asFunction(Chosen), GridX, GridY, GridZ, X, Y,   \
                              Z, SharedBytes, Stream, Given, Extra);           \
                        });                                                    \
  }
#define CUDASAN_WRAP_LAUNCHES(Suffix, Default)                                 \
  CUDASAN_WRAP_DRIVER_LAUNCH(cuLaunchKernel##Suffix, Default)                  \
  CUDASAN_WRAP_DRIVER_LAUNCH(cuLaunchCooperativeKernel##Suffix, Default)       \
  CUDASAN_WRAP(cudaError_t, cuLaunchKernelEx##Suffix, const CUlaunchConfig *C, \
               CUfunction Kernel, void **Arguments, void **Extra) {            \
    auto Real = [&](const void *Chosen, void **Given) {                        \
      return cudaError_t(                                                      \
          CUDASAN_DRIVER_AS(cuLaunchKernelEx, "cuLaunchKernelEx" #Suffix)(     \
              C, asFunction(Chosen), Given, Extra));                           \
    };                                                                         \
    if (!C)                                                                    \
      return Real(Kernel, Arguments);                                          \
    return ifDone(launchKernel(CUDASAN_CALL("cuLaunchKernelEx"), Kernel,       \
                               {C->gridDimX, C->gridDimY, C->gridDimZ},        \
                               {C->blockDimX, C->blockDimY, C->blockDimZ},     \
                               Arguments, orDefault(C->hStream, Default),      \
                               Real),                                          \
                  [&] { announceEvents(*C); });                                \
  }                                                                            \
  CUDASAN_WRAP_ANY(cuGraphLaunch##Suffix,                                      \
                   launchGraph(CUDASAN_CALL("cuGraphLaunch"), A,               \
                               orDefault(B, Default), Real))
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_LAUNCHES)

#define CUDASAN_WRAP_STREAM_CALLS(Suffix, Default)                             \
  CUDASAN_WRAP_STREAM_WAIT(cuStreamSynchronize##Suffix, Default)               \
  CUDASAN_WRAP_STREAM_WAIT(cuStreamQuery##Suffix, Default)                     \
  CUDASAN_WRAP_RECORD(cuEventRecord##Suffix, Default)                          \
  CUDASAN_WRAP_RECORD(cuEventRecordWithFlags##Suffix, Default)                 \
  CUDASAN_WRAP_EVENT_DEPENDENCY(cuStreamWaitEvent##Suffix, Default)            \
  CUDASAN_WRAP_GATE(cuLaunchHostFunc##Suffix, Default)                         \
  CUDASAN_WRAP_GATE(cuStreamAddCallback##Suffix, Default)                      \
  CUDASAN_WRAP_GATE(cuStreamWaitValue32_v2##Suffix, Default)                   \
  CUDASAN_WRAP_GATE(cuStreamWaitValue64_v2##Suffix, Default)                   \
  CUDASAN_WRAP_GATE(cuStreamWriteValue32_v2##Suffix, Default)                  \
  CUDASAN_WRAP_GATE(cuStreamWriteValue64_v2##Suffix, Default)                  \
  CUDASAN_WRAP_GATE(cuStreamBatchMemOp_v2##Suffix, Default)                    \
  CUDASAN_WRAP_MAY_WAIT(cuMemPrefetchAsync##Suffix)                            \
  CUDASAN_WRAP_MAY_WAIT(cuMemPrefetchAsync_v2##Suffix)                         \
  CUDASAN_WRAP_MAY_WAIT(cuStreamAttachMemAsync##Suffix)
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_STREAM_CALLS)
CUDASAN_WRAP_DEVICE_WAIT(cuCtxSynchronize)
CUDASAN_WRAP_MAY_WAIT(cuCtxSynchronize_v2)
CUDASAN_WRAP_MAY_WAIT(cuCtxRecordEvent)
CUDASAN_WRAP_MAY_WAIT(cuCtxWaitEvent)
CUDASAN_WRAP_EVENT_WAIT(cuEventSynchronize)
CUDASAN_WRAP_EVENT_WAIT(cuEventQuery)
CUDASAN_WRAP_ELAPSED_TIME(cuEventElapsedTime)
CUDASAN_WRAP_ELAPSED_TIME(cuEventElapsedTime_v2)
CUDASAN_WRAP_HIDDEN_ORDER(cuIpcGetEventHandle)
CUDASAN_WRAP_HIDDEN_ORDER(cuImportExternalSemaphore)
CUDASAN_WRAP_HIDDEN_ORDER(cuGetProcAddress_v2)
CUDASAN_WRAP_STREAM_END(cuStreamDestroy_v2)
CUDASAN_WRAP_BEFORE(cuEventDestroy_v2, events().streams().eventDestroyed(A))

CUDASAN_WRAP(cudaError_t, cuIpcOpenEventHandle, CUevent *Out,
             CUipcEventHandle Handle) {
  return ifDone(cudaError_t(CUDASAN_DRIVER(cuIpcOpenEventHandle)(Out, Handle)),
                [] { events().streams().orderIsHidden(); });
}

CUDASAN_WRAP_CHANGE(cuGraphExecKernelNodeSetParams_v2)
CUDASAN_WRAP_CHANGE(cuGraphExecChildGraphNodeSetParams)
CUDASAN_WRAP_CHANGE(cuGraphExecNodeSetParams)
CUDASAN_WRAP_AFTER(cuGraphNodeSetEnabled, events().graphs().switched(A))
CUDASAN_WRAP_AFTER(cuGraphExecUpdate_v2, events().graphs().destroyed(A))
CUDASAN_WRAP_BEFORE(cuGraphExecDestroy, events().graphs().destroyed(A))
CUDASAN_WRAP_BEFORE(cuGraphDestroy, events().graphs().graphDestroyed(A))
