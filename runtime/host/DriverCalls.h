// The calls of NVIDIA's driver that the runtime makes for itself.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DRIVERCALLS_H
#define CUDASAN_RUNTIME_HOST_DRIVERCALLS_H

#include "Device.h"
#include "Driver.h"

namespace cudasan {

// clang-format off
#define CUDASAN_DRIVER_CALLS(X)                                                \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxGetLimit)          \
  X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize)  \
  X(cuDeviceGetAttribute) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery)   \
  X(cuEventRecord) X(cuEventSynchronize) X(cuFuncGetModule) X(cuInit)          \
  X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemAlloc) X(cuMemFree)        \
  X(cuMemFreeAsync) X(cuMemFreeHost) X(cuMemHostGetDevicePointer)              \
  X(cuMemHostRegister) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync)               \
  X(cuModuleGetGlobal) X(cuPointerGetAttribute) X(cuPointerGetAttributes)      \
  X(cuStreamCreate) X(cuStreamGetCtx) X(cuStreamGetFlags) X(cuStreamQuery)     \
  X(cuStreamSynchronize) X(cuStreamWaitEvent)                                  \
  X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuModuleGetFunction)           \
  X(cuMemsetD32Async) X(cuThreadExchangeStreamCaptureMode)
// clang-format on

struct DriverCalls {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CUDASAN_DECLARE(Name) decltype(&::Name) Name = nullptr;
  CUDASAN_DRIVER_CALLS(CUDASAN_DECLARE)
  /// The version that every driver has, whatever cuda.h declares.
  CUresult (*GetCaptureInfo)(CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                             CUgraph *, const CUgraphNode **,
                             size_t *) = nullptr;
};

/// Loaded, not linked, so that a program starts where there is no driver. All
/// are found at once, since the loader's lock comes before the runtime's.
inline const DriverCalls &driver() {
  static const DriverCalls Loaded = [] {
    DriverCalls Calls;
    auto Load = [&](auto &Function, const char *Symbol) {
      Function = reinterpret_cast<std::decay_t<decltype(Function)>>(
          findDriverFunction(Symbol));
    };
#define CUDASAN_LOAD(Name) Load(Calls.Name, CUDASAN_QUOTE(Name));
    CUDASAN_DRIVER_CALLS(CUDASAN_LOAD)
    Load(Calls.GetCaptureInfo, "cuStreamGetCaptureInfo_v2");
    return Calls;
  }();
  return Loaded;
}

inline std::optional<ContextId> idOf(CUcontext Context) {
  unsigned long long Id = 0;
  if (!Context || driver().cuCtxGetId(Context, &Id) != CUDA_SUCCESS)
    return std::nullopt;
  return Id;
}

class InContext {
public:
  explicit InContext(CUcontext Context)
      : Pushed(driver().cuCtxPushCurrent(Context) == CUDA_SUCCESS) {}
  InContext(const InContext &) = delete;
  ~InContext() {
    if (Pushed)
      driver().cuCtxPopCurrent(nullptr);
  }

private:
  bool Pushed;
};

/// Also keeps our calls from invalidating a stream capture of any thread.
class BesideCaptures : InContext {
public:
  explicit BesideCaptures(CUcontext Context) : InContext(Context) {
    driver().cuThreadExchangeStreamCaptureMode(&Mode);
  }
  ~BesideCaptures() { driver().cuThreadExchangeStreamCaptureMode(&Mode); }

private:
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace cudasan

#endif
