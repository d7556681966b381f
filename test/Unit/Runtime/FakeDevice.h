// A device in host memory, on which writes land only when they are finished.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_RUNTIME_FAKEDEVICE_H
#define CUDASAN_TEST_UNIT_RUNTIME_FAKEDEVICE_H

#include "cudasan/ABI/Kernel.h"
#include "device/Shadow.h"
#include "host/Device.h"

#include <atomic>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace cudasan {

/// The program's allocations are only numbers, which start here.
constexpr uint64_t Base = 0x7f0000000000;
constexpr uint64_t MB = 1 << 20;

struct HostMemory {
  template <class T> static T load(uint64_t Table, uint64_t Index) {
    return reinterpret_cast<const T *>(Table)[Index];
  }
};

using Ends = std::pair<uint64_t, uint64_t>;
constexpr Ends Unknown = {device::Unbounded.Begin, device::Unbounded.End};
constexpr Ends live(uint64_t Begin, uint64_t Size) {
  return {Begin, Begin + Size};
}
constexpr Ends freed(uint64_t Begin, uint64_t Size) {
  return {Begin + Size, Begin};
}

/// One context and its one module, as a test sets them up and sees them.
struct FakeGpu {
  /// What a kernel would find at \p Address.
  Ends boundsAt(uint64_t Address) const {
    const abi::Bounds Found = device::boundsAt<HostMemory>(Module, Address);
    return {Found.Begin, Found.End};
  }

  /// A stream's work waits for run(); that of the null one does not.
  void queue(void *Stream, std::function<void()> Work) {
    if (Stream)
      Queued[Stream].push_back(std::move(Work));
    else
      Work();
  }
  void run(void *Stream) {
    for (const std::function<void()> &Work : std::exchange(Queued[Stream], {}))
      Work();
  }

  std::map<void *, std::vector<std::function<void()>>> Queued;
  std::set<void *> Blocking;
  /// What the driver knows of memory that the runtime was not told of.
  std::vector<DriverRange> Foreign;
  bool ReadsPageable = false;

  ContextId Id = 0;
  int Ordinal = 0;
  std::atomic<bool> IsAlive = true;
  bool HasRoom = true, CanReserve = true, CanWait = true, IsCapturing = false;
  size_t StackLimit = 1024, MostStack = 512 << 10, HeapLimit = 8 << 20;
  bool HasFaulted = false;
  std::function<void()> OnWait, OnSynchronize, AfterWrite;
  std::function<void(uint64_t)> OnRelease;

  const abi::Bounds EmptyShadow = {};
  abi::Context Module = {
      reinterpret_cast<uint64_t>(&EmptyShadow), 0, 0, 0, 0, 0, 0};
  abi::KernelInfo Kernel = {0, 3, 2, {}, {}};
  const abi::DescriptionHeader AfterKernel = {sizeof Kernel.HashedBytes, 0, 0};

  std::list<std::vector<abi::Bounds>> Memory;
  std::vector<std::pair<uint64_t, std::string>> PendingWrites;
  std::map<uint64_t, size_t> Reserved;
  /// Freed and allocated again behind the runtime's back.
  std::set<uint64_t> Replaced;
  std::atomic<int> Waits = 0, Synchronizations = 0, UsesWhileDead = 0;
  /// Only releases run outside the runtime's lock and change a container.
  std::mutex ReleaseMutex;
  std::vector<uint64_t> Released;
};

struct FakeMarker final : Marker {
  FakeMarker(FakeGpu &Gpu, void *Stream) : Gpu(Gpu), Stream(Stream) {}

  bool hasPassed() override { return HasPassed; }
  void await() override { Gpu.run(Stream); }
  void holdBack(void *Other) override {
    Gpu.queue(Other, [&Gpu = Gpu, Stream = Stream] { Gpu.run(Stream); });
  }

  FakeGpu &Gpu;
  void *Stream;
  bool HasPassed = false;
};

class FakeDevice final : public Device {
public:
  explicit FakeDevice(std::shared_ptr<FakeGpu> State)
      : State(std::move(State)) {}

  int ordinal() const override { return State->Ordinal; }
  bool isAlive() const override { return State->IsAlive; }

  uint64_t allocate(size_t Size) override {
    if (!use().HasRoom)
      return 0;
    // Device memory is not cleared.
    return address(
        use()
            .Memory
            .emplace_back(Size / sizeof(abi::Bounds) + 1, abi::Bounds{-1, -1})
            .data());
  }
  void release(uint64_t Address, MemoryKind) override {
    if (use().OnRelease)
      State->OnRelease(Address);
    const std::lock_guard Held(State->ReleaseMutex);
    State->Released.push_back(Address);
  }
  uint64_t allocationId(uint64_t Address) override {
    return State->Replaced.count(Address);
  }
  bool reserve(uint64_t Address, size_t Size) override {
    return State->CanReserve && State->Reserved.emplace(Address, Size).second;
  }
  void unreserve(uint64_t Address, size_t) override {
    State->Reserved.erase(Address);
  }
  uint64_t mapHostMemory(void *Memory, size_t) override {
    return address(Memory);
  }

  void write(uint64_t To, const void *From, size_t Size) override {
    use().PendingWrites.emplace_back(
        To, std::string(static_cast<const char *>(From), Size));
  }
  void finishWrites() override {
    for (const auto &[To, Bytes] : use().PendingWrites) {
      Bytes.copy(reinterpret_cast<char *>(To), Bytes.size());
      if (State->AfterWrite)
        State->AfterWrite();
    }
    State->PendingWrites.clear();
  }
  bool read(void *To, uint64_t From, size_t Size) override {
    finishWrites();
    std::memcpy(To, reinterpret_cast<const void *>(From), Size);
    return true;
  }

  bool waitAsFreeDoes() override {
    ++use().Waits;
    if (State->OnWait)
      State->OnWait();
    return State->CanWait;
  }
  void synchronize() override {
    ++use().Synchronizations;
    if (State->OnSynchronize)
      State->OnSynchronize();
  }

  uint64_t findVariable(void *, const char *Name, size_t *Size) override {
    if (Size)
      *Size = sizeof State->Kernel + sizeof State->AfterKernel;
    if (std::strcmp(Name, abi::ConstantContextName) == 0)
      return address(&State->Module);
    return std::strstr(Name, abi::KernelInfoPrefix) ? address(&State->Kernel)
                                                    : 0;
  }
  void *loadKernel(void *, const char *) override { return nullptr; }
  bool copyAttributes(void *, void *) override { return true; }
  std::optional<DriverRange> identify(uint64_t Address) override {
    for (const DriverRange &Range : State->Foreign)
      if (Address - Range.Begin < Range.Size)
        return Range;
    return std::nullopt;
  }
  bool readsPageableMemory() override { return State->ReadsPageable; }

  bool owns(void *) override { return true; }
  bool isBlocking(void *Stream) override {
    return State->Blocking.count(Stream);
  }
  const void *capturedGraph(void *) override {
    return State->IsCapturing ? this : nullptr;
  }
  bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) override {
    State->queue(Stream, [=] { *reinterpret_cast<abi::Bounds *>(To) = Value; });
    return true;
  }
  void fill(void *, uint64_t, size_t, uint32_t) override {}
  void releaseInOrder(void *Stream, uint64_t Address) override {
    State->queue(Stream, [=] { release(Address, MemoryKind::Device); });
  }
  std::shared_ptr<Marker> mark(void *Stream) override {
    auto New = std::make_shared<FakeMarker>(*State, Stream);
    State->queue(Stream, [New] { New->HasPassed = true; });
    return New;
  }

  size_t limit(DeviceLimit Which) override {
    return Which == DeviceLimit::Stack ? State->StackLimit : State->HeapLimit;
  }
  void setLimit(DeviceLimit Which, size_t Bytes) override {
    if (Which == DeviceLimit::Stack && Bytes > State->MostStack)
      return;
    (Which == DeviceLimit::Stack ? State->StackLimit : State->HeapLimit) =
        Bytes;
  }
  bool hasFaulted() override { return State->HasFaulted; }
  bool hasFailed() override { return State->HasFaulted; }
  bool isMapped(uint64_t Address) override { return allocationId(Address); }

private:
  static uint64_t address(const void *Pointer) {
    return reinterpret_cast<uint64_t>(Pointer);
  }
  FakeGpu &use() {
    State->UsesWhileDead += !State->IsAlive;
    return *State;
  }

  std::shared_ptr<FakeGpu> State;
};

struct FakePlatform final : Platform {
  void load() override {
    if (OnLoad)
      OnLoad();
  }
  std::optional<ContextId> currentContext() override {
    return Current->IsAlive ? std::optional(Current->Id) : std::nullopt;
  }
  std::unique_ptr<Device> openCurrentContext() override {
    return std::make_unique<FakeDevice>(Current);
  }

  std::shared_ptr<FakeGpu> Current;
  std::function<void()> OnLoad;
};

} // namespace cudasan

#endif
