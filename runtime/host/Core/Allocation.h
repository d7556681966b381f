// What the runtime knows of one allocation, and the states of its life.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_ALLOCATION_H
#define CUDASAN_RUNTIME_HOST_CORE_ALLOCATION_H

#include "Cells.h"
#include "Clock.h"
#include "LaunchRecord.h"
#include "report/Bug.h"

namespace cudasan {

enum class Source : uint8_t {
  Plain,      ///< cudaMalloc and its kin.
  Pool,       ///< cudaMallocAsync.
  Graph,      ///< An allocation node, which each launch gives life anew.
  Registered, ///< The program's own host memory.
  Imported,   ///< Another process's.
  Adopted,    ///< A call that we did not see made it, and another may free it.
};

/// Only ObjectMap changes it.
///
///     Live -> Freeing -> Held -> Gone               cudaFree
///     Live -> FreedInStream -> Held -> Gone         cudaFreeAsync
///             FreedInStream -> HandedBack -> Gone   ... with a full quarantine
///             FreedInStream -> Live                 a graph's next launch
enum class State : uint8_t {
  Live,
  /// The free is waiting for running kernels, which may still use the memory.
  Freeing,
  /// Kernels see the free once its stream gets there.
  FreedInStream,
  /// The quarantine has the memory, or at least its addresses.
  Held,
  /// The driver has the memory back, and only kernels that were launched before
  /// the free still need the entry.
  HandedBack,
  /// It has left the map. Graphs and the quarantine may still remember it.
  Gone,
};

/// A pointer that a launch, a copy or a set is given.
struct Use {
  uint64_t Address;
  /// Its Kernel is null for a copy or a set.
  LaunchRecord By;
  /// Whether the memory at the address is all but sure to be touched.
  bool IsCertain = false;
  /// The kernel's access, if the use is certain.
  Frame Where = {};

  static Use ofTransfer(uint64_t Address, const HostCall *Call) {
    return {Address, {nullptr, 0, 0, {}, {}, Call}, true};
  }
};

/// What is kept of an allocation whose life begins or ends in stream order.
struct StreamLife {
  /// The owner's shadow links to this, so that one write in a stream changes
  /// the bounds of the whole object.
  std::shared_ptr<Cell> Bounds;

  Point Born = {}, Died = {};
  /// The latest certain use in each stream.
  std::vector<std::pair<Point, Use>> Uses = {};
  /// Passes once the cell shows the free.
  std::shared_ptr<Marker> Freed = nullptr;
  /// Whether the free may be waiting for something that we cannot see.
  bool IsFreeGated = false;
  /// Whether an executable graph can still give it life again.
  bool HasGraph = false;
};

struct Allocation {
  uint64_t Begin = 0;
  /// As the program asked for it.
  uint64_t Size = 0;
  MemoryKind Kind = MemoryKind::Device;
  ContextId Owner = 0;
  const HostCall *AllocatedBy = nullptr;
  const HostCall *FreedBy = nullptr;
  Source From = Source::Plain;
  State Now = State::Live;
  /// Without padding, the next byte may be another object's.
  bool IsPadded = true;
  /// See CallSite::IsOfLibrary.
  bool IsOfLibrary = false;
  /// See Device::allocationId.
  uint64_t DriverId = 0;
  /// The cudaMemPool_t that it came from, or null.
  const void *Pool = nullptr;
  /// Null unless it is stream-ordered, and once it is Gone.
  std::shared_ptr<StreamLife> Life = nullptr;
  /// Set by AllocationTable.
  std::weak_ptr<const Allocation> Self = {};

  /// A reference that sees later changes of state, and stays valid after the
  /// allocation has left the map.
  std::shared_ptr<const Allocation> share() const {
    return std::shared_ptr<const Allocation>(Self);
  }
  bool isLive() const { return Now == State::Live; }
  bool isProgramsToFree() const { return From <= Source::Graph; }
  bool isOfPool() const {
    return From == Source::Pool || From == Source::Graph;
  }
  uint64_t cell() const { return Life ? Life->Bounds->Address : 0; }
  uint64_t end() const { return Begin + Size; }
  uint64_t paddedEnd() const {
    return IsPadded ? abi::paddedEnd(end()) : end();
  }
  uint64_t paddedSize() const { return paddedEnd() - Begin; }
};

using AllocationRef = std::shared_ptr<const Allocation>;

/// A use that is not ordered within the life of its memory.
struct Misuse {
  enum Kind : uint8_t {
    BeforeAllocation,
    UnorderedFree,
    AfterFree,
    StaleInGraph
  };
  Kind What;
  Use Bad;
  Allocation Block;
};

} // namespace cudasan

#endif
