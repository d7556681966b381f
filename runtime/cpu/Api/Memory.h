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
  /// By cuMemMap.
  Mapped,
  Managed,
  ManagedVariable,
  Pinned,
  Registered
};

class GraphBuffer;

/// As on a GPU, graphs keep the memory that they free until it is trimmed.
struct GraphMemory {
  uint64_t Allocated = 0, Kept = 0;
  /// The most that has been kept. CUDA has two marks, each with its own reset.
  uint64_t HighestUsed = 0, HighestReserved = 0;
};

/// What cuMemCreate makes. It lasts while it is mapped, or has a handle.
struct PhysicalMemory {
  Arena::Storage Pages;
  uint64_t Size;
  /// The CUmemAllocationProp that it was made with.
  std::shared_ptr<void> Properties;
  /// The calls of cuMemRelease that are still to come.
  unsigned Retains = 1;
};

struct Region {
  char *Begin;
  uint64_t Size;
  Origin From;
  /// As given to cudaHostAlloc or cudaHostRegister.
  unsigned Flags = 0;
  bool IsReadOnly = false;
  /// False in a mapping until cuMemSetAccess.
  bool IsAccessible = true;
  /// Whether cuPointerSetAttribute has made its blocking copies and sets wait.
  bool SyncsMemoryOperations = false;
  /// The context whose end frees it, if there is one.
  const void *Owner = nullptr;
  /// Never used twice.
  uint64_t Id = 0;
  Arena::Storage Storage = nullptr;
  std::shared_ptr<Usage> Pool = nullptr;
  void *PoolHandle = nullptr;
  std::weak_ptr<GraphBuffer> Buffer = {};
  std::shared_ptr<PhysicalMemory> Mapping = nullptr;

  bool isOnHost() const { return From >= Origin::Pinned; }
  bool isManaged() const { return !isOnHost() && !isDeviceOnly(); }
  bool isDeviceOnly() const { return From < Origin::Managed; }
  /// As PROT_READ and PROT_WRITE, which CUDA's access flags agree with.
  unsigned access() const { return !IsAccessible ? 0 : IsReadOnly ? 1 : 3; }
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
  /// Removes what the end of a context frees.
  void removeAllOf(const void *Context);
  /// Device memory for Arena::alias. Null if there is no room.
  Arena::Storage allocatePhysical(uint64_t Size);

  GraphMemory OfGraphs;
  /// The size of each range of cuMemAddressReserve, by its start.
  std::map<uint64_t, uint64_t> Reservations;
  /// The start and size of the one that holds \p Address, or zeros.
  std::pair<uint64_t, uint64_t> reservationOf(uint64_t Address) const;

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
class GraphBuffer : public std::enable_shared_from_this<GraphBuffer> {
public:
  GraphBuffer(Memory &Owner, Region &Place) : Place(Place), Owner(Owner) {}
  GraphBuffer(const GraphBuffer &) = delete;
  ~GraphBuffer() { Owner.remove(Place); }

  bool isAllocated() const { return WhileAllocated != nullptr; }
  // Each does nothing if the buffer is in that state already.
  void allocate();
  void release();

  Region &Place;

private:
  Memory &Owner;
  /// This buffer, from a launch that allocates it until it is freed.
  std::shared_ptr<GraphBuffer> WhileAllocated;
};

} // namespace cudasan::cpu

#endif
