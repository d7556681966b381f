// Takes in what the program says of its pools and mappings.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_POOLS_POOLCHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_POOLS_POOLCHECK_H

#include "host/Core/ProcessState.h"

namespace cudasan {

struct PoolEvent {
  enum Kind : uint8_t {
    // cudasan::mark_live and cudasan::mark_dead.
    MarkedLive,
    MarkedDead,
    // NVTX. A heap that is no sub-allocator may be accessed without regions.
    HeapRegistered,
    SubAllocatorRegistered,
    HeapUnregistered,
    HeapReset,
    RegionRegistered,
    RegionResized,
    RegionUnregistered,
    RegionNamed,
    // Virtual memory management. All but the last follow the driver's call.
    Reserved,
    Mapped,
    Unmapped,
    Unreserving,
  };
  Kind What;
  ByteRange Bytes = {};
  /// The heap or the region, with handles as Annotations makes them.
  Annotations::Reference Of = {};
  std::string Name = {};
  /// See Part::Noun.
  const char *Noun = nullptr;
};

class PoolCheck {
public:
  explicit PoolCheck(ProcessState &Process)
      : Process(Process), Layers(Process.Objects.pools()) {}

  /// Returns the handle of a heap or a region that has been registered.
  uint64_t take(const HostCall *By, const PoolEvent &Event);

private:
  /// The range's end, cut to its allocation, and none if it is not CUDA's.
  std::optional<uint64_t> admit(const HostCall &Call, ByteRange Given);
  uint64_t driverId(uint64_t Address) const;
  void warn(const HostCall &Call, ByteRange Given, const std::string &Why);

  uint64_t describe(const HostCall *By, const PoolEvent &Event, uint64_t End);
  void markDead(const HostCall *By, uint64_t Begin, uint64_t End);
  void releaseRegion(const HostCall *By, Annotations::Reference Region);
  void changeMappings(const HostCall *By, const PoolEvent &Event);

  ProcessState &Process;
  Pools &Layers;
};

} // namespace cudasan

#endif
