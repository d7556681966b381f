// The calls that choose, set up, wait for and reset the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceLimits.h"
#include "DriverEntry.h"

#include <utility>

using namespace cudasan::cpu;

namespace {

struct ErrorText {
  int Code;
  const char *Name, *Description;
};

/// The last stands for every other code.
constexpr ErrorText ErrorTexts[] = {
#include "ErrorTexts.inc"
};

constexpr std::pair<CUresult, const char *> DriverErrorNames[] = {
#include "DriverErrors.inc"
};

const ErrorText &textOf(int Code) {
  return *std::find_if(
      std::begin(ErrorTexts), std::end(ErrorTexts) - 1,
      [&](const ErrorText &Text) { return Text.Code == Code; });
}

} // namespace

const char *cudaGetErrorName(cudaError_t Error) { return textOf(Error).Name; }
const char *cudaGetErrorString(cudaError_t Error) {
  return textOf(Error).Description;
}
cudaError_t cudaPeekAtLastError() { return context().thisThread().LastError; }
cudaError_t cudaGetLastError() {
  return std::exchange(context().thisThread().LastError, cudaSuccess);
}

cudaError_t cudaRuntimeGetVersion(int *Version) {
  setIfWanted(Version, CUDART_VERSION);
  return Version ? cudaSuccess : cudaErrorInvalidValue;
}
cudaError_t cudaDriverGetVersion(int *Version) {
  return cudaRuntimeGetVersion(Version);
}

// There is no profiler to tell.
CUDASAN_API(cudaProfilerStart) {}
CUDASAN_API(cudaProfilerStop) {}

CUDASAN_CONTEXTLESS_API(cudaGetDeviceCount, int *Count) { at(Count) = 1; }
CUDASAN_CONTEXTLESS_API(cudaGetDevice, int *Ordinal) { at(Ordinal) = 0; }

CUDASAN_CONTEXTLESS_API(cudaSetDevice, int Ordinal) {
  requireDevice(Ordinal);
  std::vector<CUctx_st *> &Stack = Api.Thread.Contexts;
  (Stack.empty() ? Stack.emplace_back() : Stack.back()) = &Api.usePrimary();
}

CUDASAN_CONTEXTLESS_API(cudaChooseDevice, int *Ordinal,
                        const cudaDeviceProp *Wanted) {
  require(Wanted);
  at(Ordinal) = 0;
}

CUDASAN_CONTEXTLESS_API(cudaSetValidDevices, int *Ordinals, int Count) {
  require(Count >= 0 && (Ordinals || !Count));
  std::for_each_n(Ordinals, Count, requireDevice);
}

CUDASAN_CONTEXTLESS_API(cudaSetDeviceFlags, unsigned Flags) {
  require(!(Flags & ~cudaDeviceMask));
  Api.Context.Primary.Settings.Flags = Flags;
}

CUDASAN_CONTEXTLESS_API(cudaGetDeviceFlags, unsigned *Flags) {
  const std::vector<CUctx_st *> &Stack = Api.Thread.Contexts;
  at(Flags) =
      (Stack.empty() ? Api.Context.Primary : *Stack.back()).Settings.Flags |
      cudaDeviceMapHost;
}

CUDASAN_API(cudaInitDevice, int Ordinal, unsigned DeviceFlags, unsigned Flags) {
  requireDevice(Ordinal);
  if (Flags & cudaInitDeviceFlagsAreValid)
    CUDASAN_BODY_OF(cudaSetDeviceFlags)(Api, DeviceFlags);
}

CUDASAN_API(cudaDeviceSynchronize) {
  for (const auto &Ongoing : Api.Context.Captures)
    if (Ongoing->Owner == &Api.current())
      Ongoing->invalidate(cudaErrorStreamCaptureUnsupported);
  Api.awaitDevice();
}

CUDASAN_CONTEXTLESS_API(cudaDeviceReset) {
  endContext(Api, Api.Context.Primary);
  Api.Context.IsPrimaryUsedByRuntime = false;
}

CUDASAN_API(cudaDeviceGetLimit, size_t *Value, cudaLimit Which) {
  const auto &Limits = Api.current().Settings.Limits;
  require(Which == cudaLimitMallocHeapSize || Limits.count(Which),
          cudaErrorUnsupportedLimit);
  at(Value) =
      Limits.count(Which) ? Limits.at(Which) : Api.Context.Cores.heapLimit();
}

CUDASAN_API(cudaDeviceSetLimit, cudaLimit Which, size_t Value) {
  if (Which != cudaLimitMallocHeapSize) {
    require(Api.current().Settings.Limits.count(Which) ||
                Which == cudaLimitDevRuntimeSyncDepth,
            cudaErrorUnsupportedLimit);
    Api.current().Settings.Limits[Which] = Value;
    return;
  }
  require(Value <= Api.Context.Known.total(), cudaErrorMemoryAllocation);
  // A kernel that is still queued may be the first to use the heap.
  Api.awaitDevice();
  require(Api.Context.Cores.setHeapLimit(Value));
}

CUDASAN_API(cudaDeviceGetCacheConfig, cudaFuncCache *Config) {
  at(Config) = Api.current().Settings.CacheConfig;
}
CUDASAN_API(cudaDeviceSetCacheConfig, cudaFuncCache Config) {
  Api.current().Settings.CacheConfig = Config;
}
CUDASAN_API(cudaDeviceGetSharedMemConfig, cudaSharedMemConfig *Config) {
  at(Config) = cudaSharedMemBankSizeFourByte;
}
CUDASAN_API(cudaDeviceSetSharedMemConfig, cudaSharedMemConfig) {}
CUDASAN_API(cudaCtxResetPersistingL2Cache) {}

CUDASAN_API(cudaDeviceGetStreamPriorityRange, int *Least, int *Greatest) {
  setIfWanted(Least, LeastPriority);
  setIfWanted(Greatest, GreatestPriority);
}

// A device is not its own peer.

CUDASAN_CONTEXTLESS_API(cudaDeviceCanAccessPeer, int *Can, int Ordinal,
                        int Peer) {
  requireDevice(Ordinal | Peer);
  at(Can) = 0;
}
CUDASAN_API(cudaDeviceEnablePeerAccess, int, unsigned) {
  fail(cudaErrorInvalidDevice);
}
CUDASAN_API(cudaDeviceDisablePeerAccess, int) { fail(cudaErrorInvalidDevice); }
CUDASAN_CONTEXTLESS_API(cudaDeviceGetP2PAttribute, int *, cudaDeviceP2PAttr,
                        int, int) {
  fail(cudaErrorInvalidDevice);
}

#if CUDART_VERSION >= 13000
CUDASAN_CONTEXTLESS_API(cudaDeviceGetP2PAtomicCapabilities, unsigned *,
                        const cudaAtomicOperation *, unsigned, int, int) {
  fail(cudaErrorInvalidDevice);
}

/// None is promised, as cudaDevAttrHostNativeAtomicSupported also says.
CUDASAN_CONTEXTLESS_API(cudaDeviceGetHostAtomicCapabilities,
                        unsigned *Capabilities,
                        const cudaAtomicOperation *Operations, unsigned Count,
                        int Ordinal) {
  requireDevice(Ordinal);
  require(Capabilities && Operations && Count);
  std::fill_n(Capabilities, Count, 0);
}
#endif

/// As on any device whose cudaDevAttrGPUDirectRDMAFlushWritesOptions is 0.
CUDASAN_API(cudaDeviceFlushGPUDirectRDMAWrites,
            cudaFlushGPUDirectRDMAWritesTarget,
            cudaFlushGPUDirectRDMAWritesScope) {
  fail(cudaErrorNotSupported);
}

#if CUDART_VERSION < 13000
CUDASAN_EXPORT(cudaThreadSynchronize, CUDASAN_BODY_OF(cudaDeviceSynchronize));
CUDASAN_EXPORT(cudaThreadGetLimit, CUDASAN_BODY_OF(cudaDeviceGetLimit));
CUDASAN_EXPORT(cudaThreadSetLimit, CUDASAN_BODY_OF(cudaDeviceSetLimit));
CUDASAN_ENTRY(cudaThreadExit, Nothing, Legacy,
              CUDASAN_BODY_OF(cudaDeviceReset));
#endif

// The driver API.

// As in cudaProfilerTypedefs.h, which not every toolkit installs.
using PFN_cuProfilerStart_v4000 = CUresult (*)();
using PFN_cuProfilerStop_v4000 = CUresult (*)();

namespace {

void initialise(Call &Api, unsigned Flags) {
  require(!Flags);
  Api.Context.IsInitialised = true;
}

void getVersion(Call &, int *Version) { at(Version) = CUDA_VERSION; }

void getErrorName(Call &, CUresult Error, const char **Name) {
  at(Name) = nullptr;
  for (const auto &[Code, Spelling] : DriverErrorNames)
    if (Code == Error)
      *Name = Spelling;
  require(*Name);
}

void getErrorString(Call &Api, CUresult Error, const char **Description) {
  getErrorName(Api, Error, Description);
  // An error that the runtime API lacks is described by its name.
  if (const ErrorText &Text = textOf(Error); Text.Code == Error)
    *Description = Text.Description;
}

void getDevice(Call &, CUdevice *Device, int Ordinal) {
  requireDevice(Ordinal);
  at(Device) = 0;
}

template <class... Flags> void failForPeer(Call &, CUcontext, Flags...) {
  fail(cudaErrorPeerAccessUnsupported);
}

#if CUDA_VERSION >= 13000
void synchronizeContext(Call &Api, CUcontext Given) {
  Api.named(Given);
  CUDASAN_BODY_OF(cudaDeviceSynchronize)(Api);
}
#endif

} // namespace

CUDASAN_CU_CONTEXTLESS(cuInit, , 2000, initialise);
CUDASAN_CU_CONTEXTLESS(cuDriverGetVersion, , 2020, getVersion);
CUDASAN_CU_CONTEXTLESS(cuGetErrorName, , 6000, getErrorName);
CUDASAN_CU_CONTEXTLESS(cuGetErrorString, , 6000, getErrorString);
CUDASAN_CU_CONTEXTLESS(cuDeviceGet, , 2000, getDevice);
CUDASAN_CU_CONTEXTLESS(cuDeviceGetCount, , 2000,
                       CUDASAN_BODY_OF(cudaGetDeviceCount));
CUDASAN_CU_CONTEXTLESS(cuDeviceCanAccessPeer, , 4000,
                       CUDASAN_BODY_OF(cudaDeviceCanAccessPeer));
CUDASAN_CU_CONTEXTLESS(cuDeviceGetP2PAttribute, , 8000,
                       CUDASAN_BODY_OF(cudaDeviceGetP2PAttribute));
CUDASAN_CU(cuCtxEnablePeerAccess, , 4000, &failForPeer<unsigned>);
CUDASAN_CU(cuCtxDisablePeerAccess, , 4000, &failForPeer<>);
CUDASAN_CU(cuCtxSynchronize, , 2000, CUDASAN_BODY_OF(cudaDeviceSynchronize));
#if CUDA_VERSION >= 13000
CUDASAN_CU_CONTEXTLESS(cuCtxSynchronize, _v2, 13000, synchronizeContext);
#endif
CUDASAN_CU(cuCtxGetLimit, , 3010, CUDASAN_BODY_OF(cudaDeviceGetLimit));
CUDASAN_CU(cuCtxSetLimit, , 3010, CUDASAN_BODY_OF(cudaDeviceSetLimit));
CUDASAN_CU(cuCtxGetCacheConfig, , 3020,
           CUDASAN_BODY_OF(cudaDeviceGetCacheConfig));
CUDASAN_CU(cuCtxSetCacheConfig, , 3020,
           CUDASAN_BODY_OF(cudaDeviceSetCacheConfig));
CUDASAN_CU(cuCtxGetSharedMemConfig, , 4020,
           CUDASAN_BODY_OF(cudaDeviceGetSharedMemConfig));
CUDASAN_CU(cuCtxSetSharedMemConfig, , 4020,
           CUDASAN_BODY_OF(cudaDeviceSetSharedMemConfig));
CUDASAN_CU(cuCtxGetStreamPriorityRange, , 5050,
           CUDASAN_BODY_OF(cudaDeviceGetStreamPriorityRange));
CUDASAN_CU(cuCtxResetPersistingL2Cache, , 11000,
           CUDASAN_BODY_OF(cudaCtxResetPersistingL2Cache));
CUDASAN_CU(cuProfilerStart, , 4000, CUDASAN_BODY_OF(cudaProfilerStart));
CUDASAN_CU(cuProfilerStop, , 4000, CUDASAN_BODY_OF(cudaProfilerStop));
