// Every object that kernels are held to, and each context's shadow of them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_OBJECTMAP_H
#define CUDASAN_RUNTIME_HOST_CORE_OBJECTMAP_H

#include "Pools.h"

namespace cudasan {

/// The only code that changes an Allocation. Additions reach the devices at the
/// next launch, so that an allocation costs no copy. Whoever lets memory be
/// reused must flush() first. So a stale shadow knows too little, but is never
/// wrong.
class ObjectMap {
public:
  ObjectMap(ContextMap &Contexts, StreamTable &Streams, DeviceWork &Work)
      : Contexts(Contexts), Work(Work), Layers(Table, Contexts, Streams, Work) {
  }

  /// All that an address lies in, from the innermost. Any may be null.
  struct Found {
    PartRef Block, Mapping;
    /// The address may be in its padding.
    const Allocation *Allocated;
  };
  Found lookup(uint64_t Address) const {
    return {Layers.Blocks.bytes().at(Address),
            Layers.Mappings.bytes().at(Address), Table.containing(Address)};
  }
  const AllocationTable &allocations() const { return Table; }
  Pools &pools() { return Layers; }

  /// Whatever was at those addresses has been freed unseen.
  AllocationRef add(const Allocation &A);
  /// Enters \p A with an empty cell, which the caller has a stream fill in:
  /// kernels that are still queued may have had the address for another block.
  /// Null if the device has no room.
  AllocationRef addInOrder(Allocation A);
  /// Gives memory of cudaMalloc a cell, so that a stream can free it.
  bool giveCell(const Allocation &A);

  /// Takes one of the steps drawn at State. \p Free is the call that ends the
  /// life of a live allocation.
  void change(const Allocation &A, State To, const HostCall *Free = nullptr);
  /// Drops whatever meets the range, whose memory is no longer ours to judge.
  void forget(uint64_t Begin, uint64_t End);
  void forget(const Allocation &A) { forget(A.Begin, A.Begin + 1); }

  /// Has all changes land on all devices.
  void flush();

  void contextOpened(Context &New);
  /// Call it while \p Dead is still among the contexts.
  void contextDestroyed(Context &Dead);

private:
  void enter(const Allocation &A, Context &In);
  void drop(const Allocation &A);

  ContextMap &Contexts;
  DeviceWork &Work;
  AllocationTable Table;
  Pools Layers;
};

} // namespace cudasan

#endif
