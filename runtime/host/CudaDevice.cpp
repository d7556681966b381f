// Device, on the driver API: NVIDIA's, or the CPU device's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverCalls.h"

#include <set>
#include <sys/mman.h>

namespace cudasan {
namespace {

class CudaMarker final : public Marker {
public:
  CudaMarker(CUcontext Context, CUevent Event)
      : Context(Context), Id(idOf(Context)), Event(Event) {}
  ~CudaMarker() override {
    if (isAlive())
      driver().cuEventDestroy(Event);
  }

  bool hasPassed() override { return ask(driver().cuEventQuery); }
  void await() override { ask(driver().cuEventSynchronize); }
  /// Not in its own context: a default stream is that of the caller's.
  void holdBack(void *Stream) override {
    if (isAlive())
      driver().cuStreamWaitEvent(static_cast<CUstream>(Stream), Event, 0);
  }

private:
  bool isAlive() const { return idOf(Context) == Id; }
  bool ask(CUresult (*Question)(CUevent)) {
    if (!isAlive())
      return false;
    const BesideCaptures Scope(Context);
    return Question(Event) == CUDA_SUCCESS;
  }

  CUcontext Context;
  std::optional<ContextId> Id;
  CUevent Event;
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
    if (driver().cuMemAlloc(&Address, Size) != CUDA_SUCCESS)
      return 0;
    OwnIds.insert(allocationId(Address));
    return Address;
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

  std::optional<DriverRange> identify(uint64_t Address) override {
    uint64_t Begin = 0, Size = 0, Buffer = 0, Pool = 0;
    unsigned Type = 0, IsManaged = 0, IsOfMalloc = 0;
    CUpointer_attribute Asked[] = {
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_BUFFER_ID,
        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
    void *Answers[] = {&Begin, &Size,      &Buffer,    &Pool,
                       &Type,  &IsManaged, &IsOfMalloc};
    if (driver().cuPointerGetAttributes(std::size(Asked), Asked, Answers,
                                        Address) != CUDA_SUCCESS ||
        !Buffer || Address - Begin >= Size)
      return std::nullopt;
    const MemoryKind Kind = IsManaged                    ? MemoryKind::Managed
                            : Type == CU_MEMORYTYPE_HOST ? MemoryKind::Pinned
                                                         : MemoryKind::Device;
    return DriverRange{Begin, Size, Kind,
                       (IsManaged || IsOfMalloc) && !Pool &&
                           Kind != MemoryKind::Pinned && !OwnIds.count(Buffer)};
  }

  bool readsPageableMemory() override {
    int Can = 0;
    driver().cuDeviceGetAttribute(
        &Can, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, Ordinal);
    return Can;
  }

  bool reserve(uint64_t Address, size_t Size) override {
    // The driver takes its addresses from the system, and may have given these
    // back.
    void *Wanted = reinterpret_cast<void *>(Address);
    void *Taken = mmap(Wanted, Size, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (Taken == Wanted)
      return TakenFromSystem.insert(Address).second;
    if (Taken != MAP_FAILED)
      munmap(Taken, Size);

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
    if (TakenFromSystem.erase(Address))
      munmap(reinterpret_cast<void *>(Address), Size);
    else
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

  uint64_t findVariable(void *Function, const char *Name,
                        size_t *Size) override {
    const BesideCaptures Scope(Context);
    CUmodule Module = nullptr;
    CUdeviceptr Address = 0;
    const bool Found =
        driver().cuFuncGetModule(&Module, static_cast<CUfunction>(Function)) ==
            CUDA_SUCCESS &&
        driver().cuModuleGetGlobal(&Address, Size, Module, Name) ==
            CUDA_SUCCESS;
    return Found ? Address : 0;
  }

  void *loadKernel(void *Function, const char *Name) override {
    const BesideCaptures Scope(Context);
    CUmodule Module = nullptr;
    CUfunction Kernel = nullptr;
    if (driver().cuFuncGetModule(&Module, static_cast<CUfunction>(Function)) ==
        CUDA_SUCCESS)
      driver().cuModuleGetFunction(&Kernel, Module, Name);
    return Kernel;
  }

  /// Any other that a launch needs makes it fail, and the kernel run instead.
  bool copyAttributes(void *Function, void *To) override {
    auto Copy = [&](CUfunction_attribute Which, bool MaySet) {
      int Wanted = 0, Found = 0;
      driver().cuFuncGetAttribute(&Wanted, Which,
                                  static_cast<CUfunction>(Function));
      driver().cuFuncGetAttribute(&Found, Which, static_cast<CUfunction>(To));
      return Wanted == Found || (MaySet && driver().cuFuncSetAttribute(
                                               static_cast<CUfunction>(To),
                                               Which, Wanted) == CUDA_SUCCESS);
    };
    return Copy(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, true) &&
           Copy(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, true) &&
           Copy(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, false);
  }

  bool owns(void *Stream) override {
    CUcontext Owner = nullptr;
    driver().cuStreamGetCtx(resolve(Stream), &Owner);
    return Owner == Context;
  }

  bool isBlocking(void *Stream) override {
    unsigned Flags = 0;
    driver().cuStreamGetFlags(resolve(Stream), &Flags);
    return !(Flags & CU_STREAM_NON_BLOCKING);
  }

  const void *capturedGraph(void *Stream) override {
    CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph Graph = nullptr;
    driver().GetCaptureInfo(static_cast<CUstream>(Stream), &Status, nullptr,
                            &Graph, nullptr, nullptr);
    if (Status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
      return this;
    return Status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? Graph : nullptr;
  }

  /// So small a copy travels in the stream's own commands, and never waits.
  bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) override {
    const BesideCaptures Scope(Context);
    return driver().cuMemcpyHtoDAsync(To, &Value, sizeof Value,
                                      resolve(Stream)) == CUDA_SUCCESS;
  }

  void fill(void *Stream, uint64_t To, size_t Size, uint32_t Word) override {
    const BesideCaptures Scope(Context);
    driver().cuMemsetD32Async(To, Word, Size / sizeof Word, resolve(Stream));
  }

  void releaseInOrder(void *Stream, uint64_t Address) override {
    const BesideCaptures Scope(Context);
    driver().cuMemFreeAsync(Address, resolve(Stream));
  }

  std::shared_ptr<Marker> mark(void *Stream) override {
    const BesideCaptures Scope(Context);
    CUevent Event = nullptr;
    if (driver().cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
      return nullptr;
    auto New = std::make_shared<CudaMarker>(Context, Event);
    return driver().cuEventRecord(Event, resolve(Stream)) == CUDA_SUCCESS
               ? New
               : nullptr;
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

  bool hasFailed() override {
    const BesideCaptures Scope(Context);
    const CUresult Result = driver().cuStreamQuery(Copies);
    return Result != CUDA_SUCCESS && Result != CUDA_ERROR_NOT_READY;
  }

  bool isMapped(uint64_t Address) override { return allocationId(Address); }

private:
  CUstream resolve(void *Stream) const {
    return Stream ? static_cast<CUstream>(Stream) : Copies;
  }

  std::set<uint64_t> OwnIds, TakenFromSystem;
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

} // namespace

std::unique_ptr<Platform> createPlatform() {
  return std::make_unique<CudaPlatform>();
}

} // namespace cudasan
