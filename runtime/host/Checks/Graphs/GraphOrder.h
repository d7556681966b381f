// Which of a graph's nodes come before and after its allocations and frees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHORDER_H
#define CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHORDER_H

#include "host/Device/GraphShape.h"

#include <bitset>
#include <optional>

namespace cudasan {

/// The life of a block within a graph, which may lack either end.
struct GraphLifetime {
  uint64_t Begin;
  /// As the node has it; 0 without one.
  uint64_t Size;
  std::optional<size_t> Allocation, Free;
};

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
