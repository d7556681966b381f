// The runtime's Device and Platform, on top of FakeGpu.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeDevice.h"

#include "host/Device/WriteQueue.h"
#include "host/Support/Invariants.h"

#include <cstring>
#include <gtest/gtest.h>

namespace cudasan {
namespace {

template <class... Records> std::string packed(const Records &...Each) {
  return (std::string(reinterpret_cast<const char *>(&Each), sizeof Each) +
          ...);
}

std::string entryRecord(const FakeKernel &K, abi::EntryKind Kind) {
  abi::EntryHeader Header = {};
  Header.Kind = Kind;
  Header.Flags = K.EntryFlags;
  Header.ArgumentCount = Header.RootCount = 1;
  return packed(Header, abi::RootPlace{0, 0, 1});
}

/// What the pass would say of \p K.
std::string tableOf(const FakeKernel &K) {
  std::string Bytes = packed(
      K.Info, abi::DescriptionHeader{1, K.UsesPointer,
                                     static_cast<uint32_t>(K.Entries.size())});
  if (K.UsesPointer)
    Bytes += packed(abi::UseHeader{0, 0, 0, 7, 1, 0, 4, 4, 0}) + "filla.cu";
  for (const abi::EntryKind Kind : K.Entries)
    Bytes += entryRecord(K, Kind);
  return packed(abi::TableRow{static_cast<uint32_t>(K.Name.size()),
                              static_cast<uint32_t>(Bytes.size())}) +
         K.Name + Bytes;
}

uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

class FakeMarker final : public Marker {
public:
  FakeMarker(FakeGpu &Gpu, void *Stream) : Gpu(Gpu), Stream(Stream) {
    Gpu.queue(Stream, [HasPassed = HasPassed] { *HasPassed = true; });
  }

  bool hasPassed() override { return *HasPassed; }
  void await() override {
    Gpu.passStall(Stream);
    Gpu.run(Stream, HasPassed.get());
  }
  void holdBack(void *Other) override {
    Gpu.queue(Other, [*this] { Gpu.run(Stream, HasPassed.get()); });
  }

private:
  FakeGpu &Gpu;
  void *Stream;
  std::shared_ptr<std::atomic<bool>> HasPassed =
      std::make_shared<std::atomic<bool>>();
};

class FakeDevice final : public Device {
public:
  explicit FakeDevice(std::shared_ptr<FakeGpu> Gpu) : Gpu(std::move(Gpu)) {}

  int ordinal() const override { return Gpu->Ordinal; }
  bool isAlive() const override { return Gpu->IsAlive; }
  uint64_t totalMemory() override { return 4096 * MB; }

  uint64_t allocate(size_t Size) override {
    const std::lock_guard Held(use().Mutex);
    if (Size > Gpu->Room)
      return 0;
    Gpu->Room -= Size;
    auto *New = new abi::Bounds[Size / sizeof(abi::Bounds) + 1];
    std::memset(New, 0xff, std::min<size_t>(Size, 4 * MB));
    Gpu->Memory[addressOf(New)] = {std::unique_ptr<abi::Bounds[]>(New), Size};
    return addressOf(New);
  }
  uint64_t allocationId(uint64_t Address) override {
    if (Gpu->OnAllocationId)
      Gpu->OnAllocationId();
    const std::optional<DriverRange> Range = identify(Address);
    return Range ? Range->Id : 0;
  }
  std::optional<DriverRange> identify(uint64_t Address) override {
    return Gpu->Program->find(Address);
  }
  bool readsPageableMemory() override { return Gpu->ReadsPageable; }
  bool reserve(uint64_t Address, size_t Size) override {
    const std::lock_guard Held(Gpu->Mutex);
    return Gpu->CanReserve && !Gpu->Program->find(Address, Size) &&
           Gpu->Reserved.emplace(Address, Size).second;
  }
  void unreserve(uint64_t Address, size_t) override {
    const std::lock_guard Held(Gpu->Mutex);
    EXPECT_TRUE(Gpu->Reserved.erase(Address));
  }
  uint64_t mapHostMemory(void *Memory, size_t) override {
    return addressOf(Memory);
  }

  void write(uint64_t To, const void *From, size_t Size) override {
    Writes.add({To, {static_cast<const char *>(From), Size}});
  }
  void fill(uint64_t To, size_t Size, uint32_t Word) override {
    Writes.add({To, {}, Size, Word});
  }
  bool hasUnfinishedWrites() const override { return !Writes.isFinished(); }

  bool isBlocking(void *Stream) override { return Gpu->Blocking.count(Stream); }
  const void *capturedGraph(void *Stream) override {
    return Stream == legacyStream() ? nullptr : Gpu->Capture;
  }
  std::vector<ByteRange> parameters(void *) override {
    return {{0, sizeof(void *)}};
  }
  bool copyAttributes(void *, void *, bool) override {
    ++Gpu->AttributeCopies;
    return Gpu->CanCopyAttributes;
  }
  LaunchLimits launchLimits(void *, const KernelLaunch &Launch) override {
    LaunchLimits Found = Gpu->Limits;
    if (const size_t Each = Found.StaticSharedBytes + Launch.SharedBytes)
      Found.ResidentBlocks =
          std::min(Found.ResidentBlocks, Gpu->SharedBytesInAll / Each);
    return Found;
  }
  bool hasFaulted() override { return Gpu->HasFaulted; }
  bool hasFailed() override { return Gpu->HasFaulted; }

  /// Kernels may run between any two of the writes.
  void finishWrites() override {
    checkMayBlock();
    Writes.finish([&](const std::vector<WriteQueue::Write> &Batch) {
      for (const WriteQueue::Write &Each : Batch)
        if (isAlive())
          Gpu->queue(nullptr, [&] { land(Each); });
    });
  }
  bool read(void *To, uint64_t From, size_t Size) override {
    checkMayBlock();
    if (!isAlive())
      return false;
    Gpu->queue(nullptr, [=] {
      std::memcpy(To, reinterpret_cast<const void *>(From), Size);
    });
    return true;
  }
  void release(uint64_t Address, MemoryKind) override {
    use().runAll();
    takeBack(*Gpu, Address);
  }

  bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) override {
    finishWrites();
    use().queue(Stream, [=] { *reinterpret_cast<abi::Bounds *>(To) = Value; });
    return true;
  }
  /// Only the program's memory is filled so, and that has no contents.
  void fillInOrder(void *Stream, uint64_t, size_t, uint32_t) override {
    use().queue(Stream, [] {});
  }
  void releaseInOrder(void *Stream, uint64_t Address) override {
    use().queue(Stream, [On = Gpu.get(), Address] { takeBack(*On, Address); });
  }
  std::shared_ptr<Marker> mark(void *Stream) override {
    return std::make_shared<FakeMarker>(use(), Stream);
  }
  void awaitOwnStream() override { use().passStall(nullptr); }

  bool waitAsFreeDoes() override {
    ++Gpu->Waits;
    Gpu->runAll();
    if (Gpu->OnWait)
      Gpu->OnWait();
    return Gpu->CanWait;
  }
  void releaseWithWaits(std::vector<uint64_t> Blocks) override {
    for (const uint64_t Block : Blocks)
      release(Block, MemoryKind::Device);
  }
  void synchronize() override {
    ++use().Synchronizations;
    Gpu->runAll();
    if (Gpu->OnSynchronize)
      Gpu->OnSynchronize();
  }

  std::optional<LoadedFunction> loadFunction(void *Handle) override {
    checkMayBlock();
    ++use().FunctionsLoaded;
    if (Gpu->OnLoadFunction)
      Gpu->OnLoadFunction();
    for (FakeKernel *K : {&Gpu->Kernel, &Gpu->OtherKernel})
      if (K == Handle)
        return LoadedFunction{K, &Gpu->Module, K->Name};
    return std::nullopt;
  }
  // The tests of `cudasan run` use the CPU device.
  KernelBuild buildOf(void *) override { return {}; }
  void *loadModule(const std::string &, std::string &) override {
    return nullptr;
  }
  void unloadModule(void *) override {}
  bool setKernelOfNode(void *, void *) override { return false; }
  bool updateNode(void *, void *, void *, const KernelLaunch &) override {
    return false;
  }

  void *loadKernel(void *, const std::string &Name) override {
    checkMayBlock();
    for (FakeKernel *K : {&Gpu->Kernel, &Gpu->OtherKernel})
      for (abi::EntryKind &Kind : K->Entries)
        if (Name == abi::entryName(K->Name, Kind, entryRecord(*K, Kind)))
          return loadEntry(Kind);
    return nullptr;
  }
  std::optional<ByteRange> findVariable(void *,
                                        const std::string &Name) override {
    checkMayBlock();
    const std::lock_guard Held(Gpu->Mutex);
    if (Name == abi::ConstantContextName)
      return ByteRange{addressOf(&Gpu->Module), sizeof Gpu->Module};
    for (const FakeKernel *K : {&Gpu->Kernel, &Gpu->OtherKernel})
      if (K->IsChecked && Name == abi::KernelInfoPrefix + K->Name)
        Gpu->Variables.try_emplace(Name, tableOf(*K));
    const auto Found = Gpu->Variables.find(Name);
    if (Found == Gpu->Variables.end())
      return std::nullopt;
    return ByteRange{addressOf(Found->second.data()), Found->second.size()};
  }
  bool loadsEagerly() override {
    checkMayBlock();
    return Gpu->LoadsEagerly;
  }
  size_t limit(DeviceLimit Which) override {
    checkMayBlock();
    return Which == DeviceLimit::Stack ? Gpu->StackLimit : Gpu->HeapLimit;
  }
  void setLimit(DeviceLimit Which, size_t Bytes) override {
    use().runAll();
    ++Gpu->LimitsSet;
    if (Which == DeviceLimit::Heap)
      Gpu->HeapLimit = Bytes;
    else if (Bytes <= Gpu->MostStack)
      Gpu->StackLimit = Bytes;
  }

  void countInOrder(void *Stream, uint64_t Counter) override {
    use().queue(Stream, [=] { ++*reinterpret_cast<uint64_t *>(Counter); });
  }
  void fillAllocationsOf(void *, uint32_t) override { checkMayBlock(); }
  void *countAtEndOf(void *Graph, uint64_t) override {
    checkMayBlock();
    const std::lock_guard Held(use().Mutex);
    return *Gpu->Counting.insert(Graph);
  }
  void *instantiateCopy(void *, void *,
                        const std::vector<NodeKernel> &Changes) override {
    checkMayBlock();
    for (const NodeKernel &Each : Changes) {
      const abi::Slot Root = static_cast<abi::Slot *>(Each.Arguments[1])[1];
      Gpu->GraphCopy.emplace_back(*static_cast<abi::EntryKind *>(Each.Function),
                                  Ends(Root.First, Root.Second));
    }
    return &Gpu->GraphCopy;
  }
  bool launchGraph(void *, void *) override {
    checkMayBlock();
    Gpu->CopyLaunches += Gpu->CanLaunchCopy;
    return Gpu->CanLaunchCopy;
  }
  void destroyGraph(void *) override {
    checkMayBlock();
    EXPECT_FALSE(std::exchange(Gpu->GraphCopy, {}).empty());
  }
  void removeNode(void *Node) override {
    checkMayBlock();
    const std::lock_guard Held(use().Mutex);
    EXPECT_FALSE(Gpu->Counting.extract(Node).empty());
  }

private:
  FakeGpu &use() {
    Gpu->UsesWhileDead += !Gpu->IsAlive;
    return *Gpu;
  }

  /// CUDA loads each only once.
  void *loadEntry(abi::EntryKind &Entry) {
    if (Gpu->OnLoadEntry)
      Gpu->OnLoadEntry();
    const std::lock_guard Held(Gpu->Mutex);
    auto &Loaded = Gpu->LoadedEntries;
    if (std::find(Loaded.begin(), Loaded.end(), &Entry) == Loaded.end())
      Loaded.push_back(&Entry);
    return &Entry;
  }

  void land(const WriteQueue::Write &W) {
    // The program's memory has no contents.
    if (W.FillSize && W.Word == abi::Poison)
      return;
    W.Bytes.copy(reinterpret_cast<char *>(W.To), W.Bytes.size());
    std::fill_n(reinterpret_cast<uint32_t *>(W.To), W.FillSize / sizeof W.Word,
                W.Word);
  }

  static void takeBack(FakeGpu &From, uint64_t Address) {
    if (From.OnRelease)
      From.OnRelease(Address);
    const std::lock_guard Held(From.Mutex);
    if (const auto Own = From.Memory.extract(Address)) {
      From.Room += Own.mapped().second;
      return;
    }
    EXPECT_TRUE(From.Program->remove(Address)) << "not allocated: " << Address;
    From.Released.push_back(Address);
  }

  const std::shared_ptr<FakeGpu> Gpu;
  WriteQueue Writes;
};

} // namespace

std::unique_ptr<Device> openFakeDevice(std::shared_ptr<FakeGpu> Gpu) {
  return std::make_unique<FakeDevice>(std::move(Gpu));
}

} // namespace cudasan
