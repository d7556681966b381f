// A graph, reduced to what bears on the life of memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_GRAPHSHAPE_H
#define CUDASAN_RUNTIME_HOST_STREAMS_GRAPHSHAPE_H

#include "../Events.h"

#include <bitset>
#include <optional>

namespace cudasan {

struct GraphShape {
  /// A child graph is one node.
  struct Node {
    std::vector<size_t> After;
    std::vector<LaunchRequest> Launches;
    /// The first bytes of each side of its copies and sets.
    std::vector<uint64_t> Transfers;
    /// The address of the memory that it allocates or frees, or 0.
    uint64_t Allocates = 0, Frees = 0;
    uint64_t Size = 0;
  };

  const void *Handle = nullptr;
  /// Their edges are given only if some allocate or free.
  std::vector<Node> Nodes;
  bool AreEdgesKnown = false;
  /// Whether a node may signal to, or wait for, something outside the graph.
  bool HasGate = false;
};

/// The life of a block within a graph, which may lack either end.
struct GraphLifetime {
  uint64_t Begin;
  /// As the node has it; 0 without one.
  uint64_t Size;
  std::optional<size_t> Allocation, Free;
};

/// Which of a graph's nodes come before and after its allocations and frees.
class GraphOrder {
public:
  /// Beyond this, all nodes are taken to be in order.
  static constexpr size_t MostLifetimes = 1024;

  explicit GraphOrder(const GraphShape &Graph);

  /// By address.
  const std::vector<GraphLifetime> &lifetimes() const { return Lifetimes; }

  // Lifetimes are given by their index.
  bool followsAllocation(size_t Node, size_t Lifetime) const;
  bool precedesFree(size_t Node, size_t Lifetime) const;
  bool followsFree(size_t Node, size_t Lifetime) const;

private:
  struct Relations {
    std::bitset<MostLifetimes> AfterAllocation, AfterFree, BeforeFree;
  };

  std::vector<GraphLifetime> Lifetimes;
  /// By node. Empty if they are not known.
  std::vector<Relations> Related;
};

} // namespace cudasan

#endif
