// Device, on NVIDIA's driver API, which all copies of cudart share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Device.h"
#include "ProcessWide.h"
#include "Wrap.h"

#include <atomic>
#include <cstdio>
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

namespace cudasan {
namespace {

// clang-format off
#define CUDASAN_DRIVER_CALLS(X)                                                \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxGetLimit)          \
  X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize)  \
  X(cuFuncGetModule) X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemAlloc)  \
  X(cuMemFree) X(cuMemFreeHost) X(cuMemHostGetDevicePointer)                   \
  X(cuMemHostRegister) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync)               \
  X(cuModuleGetGlobal) X(cuStreamCreate) X(cuStreamIsCapturing)                \
  X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode)                  \
  X(cuPointerGetAttribute) X(cuInit) X(cuStreamQuery)
// clang-format on

// cuda.h renames calls to their current versions, so quote after expansion.
#define CUDASAN_QUOTE(Name) #Name
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CUDASAN_DECLARE(Name) decltype(&::Name) Name = nullptr;
#define CUDASAN_LOAD(Name)                                                     \
  Calls.Name = reinterpret_cast<decltype(Calls.Name)>(                         \
      dlsym(Library, CUDASAN_QUOTE(Name)));

struct DriverCalls {
  CUDASAN_DRIVER_CALLS(CUDASAN_DECLARE)
};

/// Loaded, not linked, so that a program starts where there is no driver.
const DriverCalls &driver() {
  static const DriverCalls Loaded = [] {
    DriverCalls Calls;
    if (void *Library = dlopen("libcuda.so.1", RTLD_LAZY)) {
      CUDASAN_DRIVER_CALLS(CUDASAN_LOAD)
    }
    return Calls;
  }();
  return Loaded;
}

std::optional<ContextId> idOf(CUcontext Context) {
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

CUlimit nameOf(DeviceLimit Which) {
  return Which == DeviceLimit::Stack ? CU_LIMIT_STACK_SIZE
                                     : CU_LIMIT_MALLOC_HEAP_SIZE;
}

class CudaDevice final : public Device {
public:
  CudaDevice() {
    driver().cuCtxGetCurrent(&Context);
    Id = idOf(Context);
    const BesideCaptures Scope(Context);
    driver().cuCtxGetDevice(&Ordinal);
    driver().cuStreamCreate(&Copies, CU_STREAM_NON_BLOCKING);
  }

  int ordinal() const override { return Ordinal; }
  bool isAlive() const override { return idOf(Context) == Id; }

  uint64_t allocate(size_t Size) override {
    const BesideCaptures Scope(Context);
    CUdeviceptr Address = 0;
    return driver().cuMemAlloc(&Address, Size) == CUDA_SUCCESS ? Address : 0;
  }

  void release(uint64_t Address, MemoryKind Kind) override {
    const BesideCaptures Scope(Context);
    if (Kind == MemoryKind::Pinned)
      driver().cuMemFreeHost(reinterpret_cast<void *>(Address));
    else
      driver().cuMemFree(Address);
  }

  uint64_t allocationId(uint64_t Address) override {
    unsigned long long Buffer = 0;
    driver().cuPointerGetAttribute(&Buffer, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                   Address);
    return Buffer;
  }

  bool reserve(uint64_t Address, size_t Size) override {
    CUdeviceptr Reserved = 0;
    if (driver().cuMemAddressReserve(&Reserved, Size, 0, Address, 0) !=
        CUDA_SUCCESS)
      return false;
    // The address is only a hint.
    if (Reserved != Address)
      unreserve(Reserved, Size);
    return Reserved == Address;
  }

  void unreserve(uint64_t Address, size_t Size) override {
    driver().cuMemAddressFree(Address, Size);
  }

  uint64_t mapHostMemory(void *Memory, size_t Size) override {
    const BesideCaptures Scope(Context);
    CUdeviceptr Address = 0;
    driver().cuMemHostRegister(Memory, Size, CU_MEMHOSTREGISTER_DEVICEMAP);
    driver().cuMemHostGetDevicePointer(&Address, Memory, 0);
    return Address;
  }

  void write(uint64_t To, const void *From, size_t Size) override {
    const BesideCaptures Scope(Context);
    driver().cuMemcpyHtoDAsync(To, From, Size, Copies);
  }

  void finishWrites() override {
    const BesideCaptures Scope(Context);
    driver().cuStreamSynchronize(Copies);
  }

  bool read(void *To, uint64_t From, size_t Size) override {
    const BesideCaptures Scope(Context);
    return driver().cuMemcpyDtoHAsync(To, From, Size, Copies) == CUDA_SUCCESS &&
           driver().cuStreamSynchronize(Copies) == CUDA_SUCCESS;
  }

  /// Frees a byte. Unlike a synchronisation, that is legal during just those
  /// stream captures in which the program's own free is.
  bool waitAsFreeDoes() override {
    const InContext Scope(Context);
    CUdeviceptr Byte = 0;
    return driver().cuMemAlloc(&Byte, 1) == CUDA_SUCCESS &&
           driver().cuMemFree(Byte) == CUDA_SUCCESS;
  }

  void synchronize() override {
    const InContext Scope(Context);
    driver().cuCtxSynchronize();
  }

  uint64_t findVariable(void *Function, const char *Name) override {
    const BesideCaptures Scope(Context);
    CUmodule Module = nullptr;
    CUdeviceptr Address = 0;
    const bool Found =
        driver().cuFuncGetModule(&Module, static_cast<CUfunction>(Function)) ==
            CUDA_SUCCESS &&
        driver().cuModuleGetGlobal(&Address, nullptr, Module, Name) ==
            CUDA_SUCCESS;
    return Found ? Address : 0;
  }

  bool isCapturing(void *Stream) override {
    CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver().cuStreamIsCapturing(static_cast<CUstream>(Stream), &Status);
    return Status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
  }

  size_t limit(DeviceLimit Which) override {
    const BesideCaptures Scope(Context);
    size_t Bytes = 0;
    driver().cuCtxGetLimit(&Bytes, nameOf(Which));
    return Bytes;
  }

  void setLimit(DeviceLimit Which, size_t Bytes) override {
    const BesideCaptures Scope(Context);
    driver().cuCtxSetLimit(nameOf(Which), Bytes);
  }

  bool hasFaulted() override {
    const BesideCaptures Scope(Context);
    return driver().cuStreamQuery(Copies) == CUDA_ERROR_ILLEGAL_ADDRESS;
  }

  bool isMapped(uint64_t Address) override { return allocationId(Address); }

private:
  CUcontext Context = nullptr;
  std::optional<ContextId> Id;
  CUdevice Ordinal = 0;
  CUstream Copies = nullptr;
};

class CudaPlatform final : public Platform {
public:
  void load() override { driver(); }

  std::optional<ContextId> currentContext() override {
    CUcontext Context = nullptr;
    if (driver().cuCtxGetId)
      driver().cuCtxGetCurrent(&Context);
    return idOf(Context);
  }

  std::unique_ptr<Device> openCurrentContext() override {
    return std::make_unique<CudaDevice>();
  }
};

bool isGpuMissing() {
  const CUresult Result =
      driver().cuInit ? driver().cuInit(0) : CUDA_ERROR_NO_DEVICE;
  return Result == CUDA_ERROR_NO_DEVICE || Result == CUDA_ERROR_STUB_LIBRARY;
}

} // namespace

Slot runtimeSlot() { return Slot::GpuRuntime; }

void explainFailure(cudaError_t Error) {
  // A driver that is merely too old gives the second of these too.
  if ((Error != cudaErrorNoDevice && Error != cudaErrorInsufficientDriver &&
       Error != cudaErrorStubLibrary) ||
      !isGpuMissing())
    return;
  using Flag = std::atomic<bool>;
  if (!processWide<Flag>(Slot::GaveHint, [] {
         return new Flag();
       }).exchange(true))
    dprintf(STDERR_FILENO,
            "CudaSanitizer: no GPU was found; to run kernels on the CPU, build "
            "with -fsanitize-cuda-device=cpu\n");
}

std::unique_ptr<Platform> createPlatform() {
  return std::make_unique<CudaPlatform>();
}

} // namespace cudasan
