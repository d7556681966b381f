// Device, on the CPU device's context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"
#include "host/ProcessWide.h"
#include "host/Wrap.h"

#include <cstring>
#include <set>

namespace cudasan {
namespace cpu {
namespace {

using WordPair = uint64_t __attribute__((vector_size(sizeof(abi::Bounds))));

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

/// Returns what \p Body does, or an empty value if it fails as a call would.
template <class Function> auto asCall(Needs What, Function Body) {
  Call Api;
  try {
    Api.begin(What);
    return Body(Api);
  } catch (const Failure &) {
    return decltype(Body(Api))();
  }
}

cudaStream_t handleOf(void *Stream) {
  return static_cast<cudaStream_t>(Stream);
}

/// Does \p Task at once if \p Stream has nothing to wait for.
bool inOrder(Call &Api, void *Stream, Scheduler::Task Task) {
  CUstream_st *In = Stream ? &Api.uncapturedStream(handleOf(Stream)) : nullptr;
  const Operations Before = In ? Api.dependencies(*In) : Operations();
  if (std::all_of(Before.begin(), Before.end(), isFinished))
    Task();
  else
    Api.submitTask(*In, std::move(Task));
  return true;
}

class CpuMarker final : public Marker {
public:
  explicit CpuMarker(OperationRef Reached) : Reached(std::move(Reached)) {}

  bool hasPassed() override {
    return asCall(Needs::Driver, [&](Call &) { return isFinished(Reached); });
  }
  void await() override {
    Scheduler::Lock Held(context().Mutex);
    context().Queue.await(Reached, Held);
  }
  void holdBack(void *Stream) override {
    asCall(Needs::Context, [&](Call &Api) {
      CUstream_st &In = Api.uncapturedStream(handleOf(Stream));
      Operations Before = Api.dependencies(In);
      Before.push_back(Reached);
      Api.append(In, Api.Context.Queue.add(nullptr, Before));
      return true;
    });
  }

private:
  const OperationRef Reached;
};

class CpuDevice final : public Device {
public:
  int ordinal() const override { return 0; }
  bool isAlive() const override {
    return !Context.IsOrphaned && Context.LiveId == Id;
  }

  uint64_t allocate(size_t Size) override {
    const Scheduler::Lock Held(Context.Mutex);
    const Region *New = Context.Known.allocate(Size, Origin::Device);
    if (!New)
      return 0;
    OwnIds.insert(New->Id);
    return reinterpret_cast<uint64_t>(New->Begin);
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

  std::optional<DriverRange> identify(uint64_t Address) override {
    const Scheduler::Lock Held(Context.Mutex);
    const Region *Found = find(Address);
    if (!Found)
      return std::nullopt;
    const bool IsManaged = Found->isManaged();
    return DriverRange{
        reinterpret_cast<uint64_t>(Found->Begin), Found->Size,
        IsManaged           ? MemoryKind::Managed
        : Found->isOnHost() ? MemoryKind::Pinned
                            : MemoryKind::Device,
        (Found->From == Origin::Managed || Found->From == Origin::Device) &&
            !OwnIds.count(Found->Id)};
  }

  bool readsPageableMemory() override { return false; }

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
    return asCall(Needs::Context, [](Call &Api) {
      Api.requireSafeBesideCaptures();
      Api.awaitDevice();
      return true;
    });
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

  void *loadKernel(void *Kernel, const char *Name) override {
    const Scheduler::Lock Held(Context.Mutex);
    return Context.Code.sibling(*static_cast<Function *>(Kernel), Name);
  }

  bool copyAttributes(void *Kernel, void *To) override {
    const Scheduler::Lock Held(Context.Mutex);
    static_cast<Function *>(To)->MostDynamicSharedBytes =
        static_cast<Function *>(Kernel)->MostDynamicSharedBytes;
    return true;
  }

  bool owns(void *Stream) override {
    return asCall(Needs::Driver,
                  [&](Call &Api) { return &Api.stream(handleOf(Stream)); });
  }

  bool isBlocking(void *Stream) override {
    return asCall(Needs::Driver, [&](Call &Api) {
      return Api.stream(handleOf(Stream)).isBlocking();
    });
  }

  const void *capturedGraph(void *Stream) override {
    return asCall(Needs::Driver, [&](Call &Api) {
      const Capture *Ongoing = Api.stream(handleOf(Stream)).capture();
      return Ongoing ? Ongoing->Graph : nullptr;
    });
  }

  bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) override {
    return isAlive() && asCall(Needs::Context, [&](Call &Api) {
             return inOrder(Api, Stream, [=, &Cores = Context.Cores] {
               // As on a GPU, nothing runs after a fault.
               if (!Cores.stickyError())
                 copyAsWords<WordPair>(
                     To, reinterpret_cast<const char *>(&Value), sizeof Value);
             });
           });
  }

  void fill(void *Stream, uint64_t To, size_t Size, uint32_t Word) override {
    asCall(Needs::Context, [&](Call &Api) {
      return inOrder(Api, Stream, [=] {
        std::fill_n(reinterpret_cast<uint32_t *>(To), Size / sizeof Word, Word);
      });
    });
  }

  void releaseInOrder(void *Stream, uint64_t Address) override {
    asCall(Needs::Driver, [&](Call &Api) {
      // The task keeps the memory until the stream gets there.
      return inOrder(Api, Stream,
                     [Kept = Context.Known.remove(at(find(Address)))] {});
    });
  }

  std::shared_ptr<Marker> mark(void *Stream) override {
    return asCall(Needs::Context, [&](Call &Api) {
      return std::make_shared<CpuMarker>(
          Stream ? Api.uncapturedStream(handleOf(Stream)).Tail : nullptr);
    });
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
  bool hasFailed() override { return Context.Cores.stickyError(); }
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
  std::set<uint64_t> OwnIds;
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
