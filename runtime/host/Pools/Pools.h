// Objects that the program carves out of others: pools' blocks, and mappings.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_POOLS_POOLS_H
#define CUDASAN_RUNTIME_HOST_POOLS_POOLS_H

#include "../Ranges/Span.h"
#include "../RuntimeState.h"
#include "Annotations.h"
#include "Place.h"
#include "PoolShadow.h"

namespace cudasan {

struct ByteRange {
  uint64_t Begin, Size;
};

/// Pools lie over mappings, and those over the allocations. Its events are
/// virtual, as those of Events are.
class Pools {
public:
  explicit Pools(RuntimeState &State) : State(State) {}
  virtual ~Pools() = default;

  /// The program has code that describes pools, so launches are followed from
  /// here on. Other programs do not pay for that.
  virtual void expectPools() { FollowsLaunches = true; }

  virtual void markedLive(const HostCall &Call, ByteRange Block);
  virtual void markedDead(const HostCall &Call, ByteRange Bytes);

  // NVTX's calls. Handles are as Annotations makes them.
  virtual uint64_t heapRegistered(const HostCall &Call, ByteRange Heap,
                                  bool IsSubAllocator, const std::string &Name);
  virtual void heapUnregistered(const HostCall &Call, uint64_t Heap);
  virtual void heapReset(const HostCall &Call, uint64_t Heap);
  virtual uint64_t regionRegistered(const HostCall &Call, uint64_t Heap,
                                    ByteRange Region);
  virtual void regionResized(const HostCall &Call, ByteRange Region);
  virtual void regionUnregistered(const HostCall &Call,
                                  Annotations::Reference Region);
  virtual void regionNamed(Annotations::Reference Region,
                           const std::string &Name);

  // Virtual memory management. All but the last follow the driver's call.
  virtual void reserved(const HostCall &Call, ByteRange Addresses);
  virtual void mapped(const HostCall &Call, ByteRange Mapping);
  virtual void unmapped(const HostCall &Call, ByteRange Mapping);
  virtual void unreserving(ByteRange Addresses);

  /// See PoolLaunch. Gpu is null for a launch that is not followed.
  struct Launch {
    std::shared_ptr<Device> Gpu;
    ContextId In;
    void *Stream;
    uint64_t Number;
  };
  virtual Launch launching(void *Stream);
  virtual void launched(const Launch &Begun);
  virtual void streamDestroyed(void *Stream);

  // The runtime calls these with its lock held.
  void allocationAdded(const Allocation &New);
  /// Before the shadows learn that \p Gone was freed or forgotten.
  void allocationGone(const Allocation &Gone);
  /// After the new shadow has been given the allocations.
  void contextOpened(Context &New);
  void contextDestroyed(Context &Dead);
  /// The host has waited for \p Stream, or for all of the context's.
  void waited(Context &In, std::optional<void *> Stream);
  void kernelsExposed();

  /// Whether the address is in a range that the program has reserved.
  bool covers(uint64_t Address) const {
    return Mappings.bytes().at(Address) != nullptr;
  }
  /// Whether any of [Begin, End) is in a pool or a reserved range.
  bool meets(uint64_t Begin, uint64_t End) const {
    auto Meets = [&](const PoolMap &Layer) {
      const auto First = Layer.bytes().runAt(Begin);
      return First.Value || First.End < End;
    };
    return Meets(Blocks) || Meets(Mappings);
  }
  /// The block or pool that a copy or a set offends against, if any.
  std::optional<Place> offendedBy(const Span &S);
  /// Corrects the report of a fault that lies in a pool.
  void explain(const abi::FaultRecord &Fault, Report &R) const;

private:
  struct View {
    explicit View(Context &Owner) : Shadow(Owner) {}
    PoolShadow Shadow;
    /// What has changed since it was shown. Only launches need to know.
    IntervalMap<bool> Stale;
  };

  /// The range's end, cut to its allocation, and none if it is not CUDA's.
  std::optional<uint64_t> admit(const HostCall &Call, ByteRange Given);
  uint64_t driverId(uint64_t Address);
  void warnOnce(const HostCall &Call, const std::string &Text);
  void reportIfSecondRelease(const HostCall &Call, uint64_t Address);
  void forget(uint64_t Begin, uint64_t End);
  /// Forgets the pool at \p Address if its memory was freed unseen.
  void forgetIfReplaced(uint64_t Address, Device &Gpu);

  void changed(uint64_t Begin, uint64_t End);
  /// Tells kernels that are running already, which may be handed the range.
  void publish(uint64_t Begin, uint64_t End);
  void refresh(Context &In, uint64_t Begin, uint64_t End);
  void showBeneathPools(Context &In, uint64_t Begin, uint64_t End);

  RuntimeState &State;
  PoolMap Blocks{[this](uint64_t B, uint64_t E) { changed(B, E); }};
  /// A reservation is a pool, and adjacent mappings are one block.
  PoolMap Mappings{[this](uint64_t B, uint64_t E) { changed(B, E); }};
  Annotations Described{Blocks};
  std::map<ContextId, View> Views;
  std::atomic<bool> FollowsLaunches = false;
  bool HasExposedKernels = false;
  std::set<std::string> Warned;
};

} // namespace cudasan

#endif
