// What NVTX's handles and pointers stand for: heaps, and regions in them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_ANNOTATIONS_H
#define CUDASAN_RUNTIME_HOST_CORE_ANNOTATIONS_H

#include "PoolMap.h"

#include <optional>

namespace cudasan {

/// Only a region in a sub-allocator's free bytes changes what may be accessed.
/// The others are kept too, so that a pointer names the innermost.
class Annotations {
public:
  /// Of the heap that is all of the process's memory.
  static constexpr uint64_t ProcessWide = 0;

  struct Reference {
    uint64_t Value;
    bool IsHandle;
  };

  explicit Annotations(PoolMap &Map) : Map(Map) {}

  /// Returns the handle, which is the address unless another heap has that.
  /// \p Pool is null for a heap that may be accessed without regions.
  uint64_t addHeap(uint64_t Begin, uint64_t End, PartRef Pool,
                   const HostCall *By);
  void removeHeap(uint64_t Handle, const HostCall *By);
  void resetHeap(uint64_t Handle, const HostCall *By);
  /// Whether the range leaves a heap that is known.
  bool leavesHeap(uint64_t Handle, uint64_t Begin, uint64_t End) const;

  uint64_t addRegion(uint64_t Heap, uint64_t Begin, uint64_t End,
                     const HostCall *By);
  void resizeRegion(uint64_t Begin, uint64_t End, const HostCall *By);
  /// Returns whether there was such a region.
  bool removeRegion(Reference Which, const HostCall *By);
  void nameRegion(Reference Which, std::string Name);

  /// The memory has gone, and with it whatever starts there.
  void forget(uint64_t Begin, uint64_t End);

private:
  struct Entry {
    uint64_t End;
    uint64_t Heap;
    /// Null if it changes nothing.
    PartRef Own;
  };
  /// The address, and how many entries with that address it is inside.
  using Key = std::pair<uint64_t, uint16_t>;
  using Index = std::map<Key, Entry>;

  static uint64_t insert(Index &In, uint64_t Begin, Entry New);
  Index::iterator findRegion(Reference Which);
  PartRef blockIfFree(uint64_t Begin, uint64_t End, const HostCall *By);
  void release(const Entry &Gone, const HostCall *By);
  void dropAllWithin(const Part &Outer);

  PoolMap &Map;
  Index Heaps, Regions;
};

} // namespace cudasan

#endif
