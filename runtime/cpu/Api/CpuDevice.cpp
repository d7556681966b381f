// Device, on the CPU device's context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"
#include "host/ProcessWide.h"
#include "host/Wrap.h"

#include <cstring>

namespace cudasan {
namespace cpu {
namespace {

/// Running kernels read the shadow, and must not see half of a pointer.
template <class Word>
bool copyAsWords(uint64_t To, const char *From, size_t Size) {
  if ((To | Size) % sizeof(Word))
    return false;
  for (size_t Done = 0; Done < Size; Done += sizeof(Word)) {
    Word Value;
    std::memcpy(&Value, From + Done, sizeof Value);
    *reinterpret_cast<volatile Word *>(To + Done) = Value;
  }
  return true;
}

class CpuDevice final : public Device {
public:
  int ordinal() const override { return 0; }
  bool isAlive() const override {
    return !Context.IsOrphaned && Context.LiveId == Id;
  }

  uint64_t allocate(size_t Size) override {
    const Scheduler::Lock Held(Context.Mutex);
    const Region *New = Context.Known.allocate(Size, Origin::Device);
    return New ? reinterpret_cast<uint64_t>(New->Begin) : 0;
  }

  void release(uint64_t Address, MemoryKind) override {
    const Scheduler::Lock Held(Context.Mutex);
    if (const Region *Found = find(Address))
      Context.Known.remove(*Found);
  }

  uint64_t allocationId(uint64_t Address) override {
    const Scheduler::Lock Held(Context.Mutex);
    const Region *Found = find(Address);
    return Found ? Found->Id : 0;
  }

  bool reserve(uint64_t Address, size_t Size) override {
    return Arena::reserve(Address, Size);
  }
  void unreserve(uint64_t Address, size_t Size) override {
    Arena::unreserve(Address, Size);
  }
  uint64_t mapHostMemory(void *Memory, size_t) override {
    return reinterpret_cast<uint64_t>(Memory);
  }

  void write(uint64_t To, const void *From, size_t Size) override {
    using WordPair = uint64_t __attribute__((vector_size(sizeof(abi::Bounds))));
    const Scheduler::Lock Held(Context.Mutex);
    const auto *Bytes = static_cast<const char *>(From);
    if (isAlive() && !copyAsWords<WordPair>(To, Bytes, Size) &&
        !copyAsWords<uint64_t>(To, Bytes, Size))
      copyAsWords<char>(To, Bytes, Size);
  }

  void finishWrites() override {}

  bool read(void *To, uint64_t From, size_t Size) override {
    const Scheduler::Lock Held(Context.Mutex);
    if (isAlive())
      std::memcpy(To, reinterpret_cast<void *>(From), Size);
    return isAlive();
  }

  bool waitAsFreeDoes() override {
    try {
      Call Api;
      Api.begin(Needs::Context);
      Api.requireSafeBesideCaptures();
      Api.awaitDevice();
      return true;
    } catch (const Failure &) {
      return false;
    }
  }

  void synchronize() override {
    Scheduler::Lock Held(Context.Mutex);
    Context.Queue.await(Context.Queue.afterEverything(), Held);
    Held.unlock();
    Context.Cores.flushOutput();
  }

  uint64_t findVariable(void *Kernel, const char *Name) override {
    const abi::cpu::Variable *Found =
        static_cast<Function *>(Kernel)->Owner->findVariable(Name);
    return Found ? reinterpret_cast<uint64_t>(Found->Address) : 0;
  }

  bool isCapturing(void *Stream) override {
    try {
      Call Api;
      Api.begin(Needs::Driver);
      return Api.stream(static_cast<cudaStream_t>(Stream)).capture();
    } catch (const Failure &) {
      return false;
    }
  }

  // A thread's stack does not depend on the program's limit.
  size_t limit(DeviceLimit Which) override {
    return Which == DeviceLimit::Heap ? Context.Cores.heapLimit() : 0;
  }
  void setLimit(DeviceLimit Which, size_t Bytes) override {
    if (Which == DeviceLimit::Heap)
      Context.Cores.setHeapLimit(Bytes);
  }

  bool hasFaulted() override {
    return Context.Cores.stickyError() == cudaErrorIllegalAddress;
  }
  bool isMapped(uint64_t Address) override {
    return Context.Cores.isMapped(Address);
  }

private:
  const Region *find(uint64_t Address) {
    return isAlive()
               ? Context.Known.containing(reinterpret_cast<void *>(Address))
               : nullptr;
  }

  CpuContext &Context = context();
  const uint64_t Id = Context.LiveId;
};

class CpuPlatform final : public Platform {
public:
  void load() override {}

  std::optional<ContextId> currentContext() override {
    const ContextId Id = context().LiveId;
    return Id && !context().IsOrphaned ? std::optional(Id) : std::nullopt;
  }

  std::unique_ptr<Device> openCurrentContext() override {
    return std::make_unique<CpuDevice>();
  }
};

} // namespace
} // namespace cpu

std::unique_ptr<Platform> createPlatform() {
  return std::make_unique<cpu::CpuPlatform>();
}

Slot runtimeSlot() { return Slot::CpuRuntime; }

void explainFailure(cudaError_t) {}

} // namespace cudasan
