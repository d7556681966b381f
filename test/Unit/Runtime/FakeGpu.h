// The state of an invented GPU, as a test sets it up and looks at it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_RUNTIME_FAKEGPU_H
#define CUDASAN_TEST_UNIT_RUNTIME_FAKEGPU_H

#include "cudasan/ABI/Checkers.h"
#include "cudasan/ABI/Kernel.h"
#include "cudasan/ABI/Version.h"
#include "device/Shadow.h"
#include "host/Device/Device.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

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

/// The program's memory as the driver knows it, in all contexts.
class FakeAddressSpace {
public:
  /// Gives \p New a fresh id. Whatever lay there has been freed.
  void add(DriverRange New, ContextId Owner = 0);
  /// Returns whether a range started at \p Begin.
  bool remove(uint64_t Begin);
  /// Stream-ordered memory outlasts its context.
  void removeAllOf(ContextId Owner);
  /// The last range that meets these bytes.
  std::optional<DriverRange> find(uint64_t Address, uint64_t Size = 1) const;

private:
  mutable std::mutex Mutex;
  std::map<uint64_t, std::pair<DriverRange, ContextId>> Ranges;
  uint64_t LastId = 0;
};

/// Holds the threads that come to it, until it is opened.
class Stall {
public:
  void pass();
  /// Returns false if none has come in a long time.
  bool awaitThread();
  void open();

private:
  std::mutex Mutex;
  std::condition_variable Changed;
  bool HasThread = false, IsOpen = false;
};

/// `fill(int *p)`. Its address is its CUfunction.
struct FakeKernel {
  std::string Name = "_Z4fillPi";
  abi::KernelInfo Info = {0, 3, 2, {}, {sizeof(void *)}};
  bool IsChecked = true;
  /// Whether every thread is sure to access `*p`.
  bool UsesPointer = false;
  /// The address of each is the CUfunction of that bounded entry.
  std::vector<abi::EntryKind> Entries = {};
  /// Those of all its entries: see abi::EntryHeader.
  uint32_t EntryFlags = 0;
};

/// One context and its one module. Threads may call the functions, but a test
/// touches the fields only while no other thread does.
struct FakeGpu {
  /// What a kernel would find at \p Address.
  Ends boundsAt(uint64_t Address);
  abi::DeviceState &state() const {
    return *reinterpret_cast<abi::DeviceState *>(Module.State);
  }
  abi::CheckerState &checkers() const {
    return *reinterpret_cast<abi::CheckerState *>(state().Checkers);
  }

  /// A stream's work waits for run(). That of the runtime's own stream, which
  /// is null, does not.
  void queue(void *Stream, std::function<void()> Work);
  /// Runs the stream to its end, or until \p Done is set.
  void run(void *Stream, const std::atomic<bool> *Done = nullptr);
  /// As a call does that waits for all kernels. Any stalled stream blocks it.
  void runAll();
  /// Makes the stream block whoever gives it work, as a full one does.
  std::shared_ptr<Stall> stall(void *Stream);
  void passStall(void *Stream);
  /// As a reset does.
  void destroy();

  ContextId Id = 0;
  int Ordinal = 0;
  std::shared_ptr<FakeAddressSpace> Program =
      std::make_shared<FakeAddressSpace>();
  std::atomic<bool> IsAlive = true;
  /// What is left for the runtime's own tables.
  std::atomic<uint64_t> Room = 4096 * MB;
  bool CanReserve = true, CanWait = true, HasFaulted = false;
  bool ReadsPageable = false, LoadsEagerly = false, CanCopyAttributes = true;
  /// The graph that captures every stream, or null.
  const void *Capture = nullptr;
  std::set<void *> Blocking;
  size_t StackLimit = 1024, MostStack = 512 << 10, HeapLimit = 8 * MB;
  /// Of all multiprocessors together.
  uint64_t SharedBytesInAll = UINT64_MAX;
  LaunchLimits Limits = {{INT32_MAX, 65535, 65535},
                         {1024, 1024, 64},
                         1024,
                         512,
                         128,
                         48 << 10,
                         227 << 10,
                         264};
  std::function<void()> OnWait, OnSynchronize, OnLoadFunction, OnLoadEntry,
      OnAllocationId;
  std::function<void(uint64_t)> OnRelease;

  const abi::Bounds EmptyShadow = {};
  abi::Context Module = {
      reinterpret_cast<uint64_t>(&EmptyShadow), 0, 0, 0, 0, 0, 0, 0, 0};
  /// The module's other variables, by name.
  std::map<std::string, std::string> Variables = {
      {std::string(abi::VersionPrefix) + CUDASAN_OBJECT_VERSION, ""}};
  /// For each node that the live copy of a graph has changed, the entry and the
  /// bounds that it is given.
  std::vector<std::pair<abi::EntryKind, Ends>> GraphCopy;
  bool CanLaunchCopy = true;
  int CopyLaunches = 0;
  FakeKernel Kernel, OtherKernel = {"_Z4pollPi"};

  // What the runtime has done.

  std::atomic<int> Waits = 0, Synchronizations = 0, LimitsSet = 0,
                   FunctionsLoaded = 0, AttributeCopies = 0, UsesWhileDead = 0;
  /// Guards the containers below, and the contents of device memory.
  std::recursive_mutex Mutex;
  std::map<uint64_t, std::pair<std::unique_ptr<abi::Bounds[]>, size_t>> Memory;
  std::map<void *, std::deque<std::function<void()>>> Queued;
  std::map<void *, std::shared_ptr<Stall>> Stalls;
  std::map<uint64_t, size_t> Reserved;
  /// The bounded entries that have been loaded, in order.
  std::vector<const abi::EntryKind *> LoadedEntries;
  /// The program's blocks, in order.
  std::vector<uint64_t> Released;
  /// The graphs that end in a counting node just now.
  std::multiset<void *> Counting;
};

} // namespace cudasan

#endif
