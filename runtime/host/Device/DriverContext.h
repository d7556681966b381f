// Makes a context current for the runtime's own calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_DRIVERCONTEXT_H
#define CUDASAN_RUNTIME_HOST_DEVICE_DRIVERCONTEXT_H

#include "DriverCalls.h"

namespace cudasan {

inline std::optional<ContextId> idOf(CUcontext Context) {
  unsigned long long Id = 0;
  if (!Context || driver().cuCtxGetId(Context, &Id) != CUDA_SUCCESS)
    return std::nullopt;
  return Id;
}

/// None unless the device's primary context is active.
inline std::optional<ContextId> idOfPrimary(CUdevice Ordinal) {
  unsigned Flags = 0;
  int IsActive = 0;
  CUcontext Primary = nullptr;
  if (driver().cuDevicePrimaryCtxGetState(Ordinal, &Flags, &IsActive) ||
      !IsActive || driver().cuDevicePrimaryCtxRetain(&Primary, Ordinal))
    return std::nullopt;
  const std::optional<ContextId> Id = idOf(Primary);
  driver().cuDevicePrimaryCtxRelease(Ordinal);
  return Id;
}

inline CUcontext currentContext() {
  CUcontext Current = nullptr;
  driver().cuCtxGetCurrent(&Current);
  return Current;
}

/// Given null, it leaves the thread's context as it is.
class InContext {
public:
  explicit InContext(CUcontext Context)
      : Pushed(Context && Context != currentContext() &&
               !driver().cuCtxPushCurrent(Context)) {}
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

std::unique_ptr<Device> openDriverDevice(CUcontext Context);

} // namespace cudasan

#endif
