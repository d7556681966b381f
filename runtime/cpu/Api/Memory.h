// The memory that the CPU device knows of.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_MEMORY_H
#define CUDASAN_RUNTIME_CPU_API_MEMORY_H

#include "Arena.h"

#include <algorithm>
#include <map>

namespace cudasan::cpu {

/// Bytes in use, and the most that there have been.
struct Usage {
  uint64_t Now = 0, Highest = 0;
  void add(uint64_t Bytes) { Highest = std::max(Highest, Now += Bytes); }
};

enum class Origin : uint8_t {
  Device,
  Pool,
  Graph,
  Variable,
  Managed,
  ManagedVariable,
  Pinned,
  Registered
};

struct GraphBuffer;

struct Region {
  char *Begin;
  uint64_t Size;
  Origin From;
  /// As given to cudaHostAlloc or cudaHostRegister.
  unsigned Flags = 0;
  bool IsReadOnly = false;
  /// Never used twice.
  uint64_t Id = 0;
  Arena::Storage Storage = nullptr;
  std::shared_ptr<Usage> Pool = nullptr;
  std::weak_ptr<GraphBuffer> Buffer = {};

  bool isOnHost() const { return From >= Origin::Pinned; }
  bool isManaged() const { return !isOnHost() && !isDeviceOnly(); }
  bool isDeviceOnly() const { return From < Origin::Managed; }
  /// \p Address lies in the region.
  bool reaches(const void *Address, uint64_t Bytes) const {
    return Bytes <= Size - (static_cast<const char *>(Address) - Begin);
  }
};

class Memory {
public:
  /// \p Total bounds device memory, and each other allocation.
  explicit Memory(uint64_t Total) : Total(Total) {}

  uint64_t total() const { return Total; }
  uint64_t available() const { return Total - Charged; }

  /// Null if there is no room. \p Size is not 0.
  Region *allocate(uint64_t Size, Origin From);
  /// Makes memory known that is not the device's to free.
  Region &add(Region New);
  /// The memory counts as free at once, but lasts as long as the result.
  Arena::Storage remove(const Region &Gone);
  /// Removes what a reset of the device frees.
  void reset();

  Region *containing(const void *Address) { return overlapping(Address, 1); }
  Region *overlapping(const void *Begin, uint64_t Size);
  Region *startingAt(const void *Begin);

private:
  const uint64_t Total;
  uint64_t Charged = 0, LatestId = 0;
  Arena Pages;
  std::map<uint64_t, Region> ByAddress;
};

/// The memory of an allocation node, whose address outlasts each allocation.
struct GraphBuffer {
  GraphBuffer(Memory &Owner, Region &Place) : Owner(Owner), Place(Place) {}
  GraphBuffer(const GraphBuffer &) = delete;
  ~GraphBuffer() { Owner.remove(Place); }

  Memory &Owner;
  Region &Place;
  /// This buffer, from a launch that allocates it until it is freed.
  std::shared_ptr<GraphBuffer> WhileAllocated;
};

} // namespace cudasan::cpu

#endif
