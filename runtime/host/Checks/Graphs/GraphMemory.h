// Works out what a graph's allocation and free nodes do at each launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHMEMORY_H
#define CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHMEMORY_H

#include "GraphOrder.h"
#include "host/Core/Allocation.h"

namespace cudasan {

/// What the calls that made a graph's nodes said, and the nodes do not.
struct GraphHistory {
  struct Padded {
    /// The largest, if several nodes have the address and the padded size.
    uint64_t Size = 0;
    const HostCall *By = nullptr;
    size_t Nodes = 0;
    bool IsOfLibrary = false;
  };
  /// By address and padded size.
  std::map<std::pair<uint64_t, uint64_t>, Padded> Allocations;
  std::map<uint64_t, const HostCall *> Frees;
};

class GraphMemory {
public:
  /// \p Unknown stands for calls that \p History lacks.
  GraphMemory(const GraphShape &Graph, const GraphHistory &History,
              const HostCall *Unknown);

  /// Addresses that the graph allocates. Nodes that reuse each other's share
  /// one, since a launch has a single shadow.
  struct Extent {
    /// Its FreedBy is set if a launch leaves it freed.
    Allocation Block;
    /// False if one of its nodes was added without our padding, or if what a
    /// launch leaves allocated is not one block at its start.
    bool IsTracked;
    AllocationRef Entered = nullptr;

    /// Null before the first launch, and once other memory has the addresses.
    const Allocation *entry() const {
      return Entered && Entered->Now != State::Gone ? Entered.get() : nullptr;
    }
  };
  std::vector<Extent> extents() const;
  /// The frees of other graphs' memory.
  std::vector<std::pair<uint64_t, const HostCall *>> foreignFrees() const;

  /// Whether the dependencies leave \p Node's use outside its block's life.
  std::optional<Misuse> judge(size_t Node, const Use &U) const;

private:
  GraphOrder Order;
  /// One for each lifetime. Those without our padding have no AllocatedBy.
  std::vector<Allocation> Blocks;
};

} // namespace cudasan

#endif
