// The calls that choose, set up, wait for and reset the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceLimits.h"
#include "Entry.h"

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

CUDASAN_DRIVER_API(cudaGetDeviceCount, int *Count) { at(Count) = 1; }
CUDASAN_DRIVER_API(cudaGetDevice, int *Ordinal) { at(Ordinal) = 0; }
CUDASAN_DRIVER_API(cudaSetDevice, int Ordinal) { requireDevice(Ordinal); }

CUDASAN_DRIVER_API(cudaChooseDevice, int *Ordinal,
                   const cudaDeviceProp *Wanted) {
  require(Wanted);
  at(Ordinal) = 0;
}

CUDASAN_DRIVER_API(cudaSetValidDevices, int *Ordinals, int Count) {
  require(Count >= 0 && (Ordinals || !Count));
  std::for_each_n(Ordinals, Count, requireDevice);
}

CUDASAN_DRIVER_API(cudaSetDeviceFlags, unsigned Flags) {
  require(!(Flags & ~cudaDeviceMask));
  Api.Context.Settings.Flags = Flags;
}

CUDASAN_DRIVER_API(cudaGetDeviceFlags, unsigned *Flags) {
  at(Flags) = Api.Context.Settings.Flags | cudaDeviceMapHost;
}

CUDASAN_API(cudaInitDevice, int Ordinal, unsigned DeviceFlags, unsigned Flags) {
  requireDevice(Ordinal);
  if (Flags & cudaInitDeviceFlagsAreValid)
    CUDASAN_BODY_OF(cudaSetDeviceFlags)(Api, DeviceFlags);
}

CUDASAN_API(cudaDeviceSynchronize) {
  for (const auto &Ongoing : Api.Context.Captures)
    Ongoing->invalidate(cudaErrorStreamCaptureUnsupported);
  Api.awaitDevice();
}

/// The host runtime has waited for kernels. Any that still runs is stopped.
CUDASAN_DRIVER_API(cudaDeviceReset) {
  require(!Api.Thread.IsInCallback, cudaErrorNotPermitted);
  CpuContext &C = Api.Context;
  // Other threads' calls must not add work meanwhile.
  C.StickyError = cudaErrorContextIsDestroyed;
  C.Cores.fail(C.StickyError);
  Api.drain(C.Queue.afterEverything());
  C.LiveId = 0;
  C.Captures.clear();
  C.Streams.clear();
  C.Events.clear();
  C.Known.reset();
  C.Code.reset();
  C.Settings = {};
  C.Cores.reset();
  C.StickyError = cudaSuccess;
}

CUDASAN_API(cudaDeviceGetLimit, size_t *Value, cudaLimit Which) {
  const auto &Limits = Api.Context.Settings.Limits;
  require(Which == cudaLimitMallocHeapSize || Limits.count(Which),
          cudaErrorUnsupportedLimit);
  at(Value) =
      Limits.count(Which) ? Limits.at(Which) : Api.Context.Cores.heapLimit();
}

CUDASAN_API(cudaDeviceSetLimit, cudaLimit Which, size_t Value) {
  if (Which != cudaLimitMallocHeapSize) {
    require(Api.Context.Settings.Limits.count(Which) ||
                Which == cudaLimitDevRuntimeSyncDepth,
            cudaErrorUnsupportedLimit);
    Api.Context.Settings.Limits[Which] = Value;
    return;
  }
  require(Value <= Api.Context.Known.total(), cudaErrorMemoryAllocation);
  // A kernel that is still queued may be the first to use the heap.
  Api.awaitDevice();
  require(Api.Context.Cores.setHeapLimit(Value));
}

CUDASAN_API(cudaDeviceGetCacheConfig, cudaFuncCache *Config) {
  at(Config) = Api.Context.Settings.CacheConfig;
}
CUDASAN_API(cudaDeviceSetCacheConfig, cudaFuncCache Config) {
  Api.Context.Settings.CacheConfig = Config;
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

CUDASAN_DRIVER_API(cudaDeviceCanAccessPeer, int *Can, int Ordinal, int Peer) {
  requireDevice(Ordinal | Peer);
  at(Can) = 0;
}
CUDASAN_API(cudaDeviceEnablePeerAccess, int, unsigned) {
  fail(cudaErrorInvalidDevice);
}
CUDASAN_API(cudaDeviceDisablePeerAccess, int) { fail(cudaErrorInvalidDevice); }
CUDASAN_DRIVER_API(cudaDeviceGetP2PAttribute, int *, cudaDeviceP2PAttr, int,
                   int) {
  fail(cudaErrorInvalidDevice);
}

#if CUDART_VERSION < 13000
CUDASAN_EXPORT(cudaThreadSynchronize, CUDASAN_BODY_OF(cudaDeviceSynchronize));
CUDASAN_EXPORT(cudaThreadGetLimit, CUDASAN_BODY_OF(cudaDeviceGetLimit));
CUDASAN_EXPORT(cudaThreadSetLimit, CUDASAN_BODY_OF(cudaDeviceSetLimit));
CUDASAN_ENTRY(cudaThreadExit, Driver, Legacy, CUDASAN_BODY_OF(cudaDeviceReset));
#endif
