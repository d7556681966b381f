// Graphs: work, and the order that it has to be done in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_GRAPH_H
#define CUDASAN_RUNTIME_CPU_API_GRAPH_H

#include "Work.h"

namespace cudasan::cpu {
using Nodes = std::vector<cudaGraphNode_t>;
/// A cudaGraphEdgeData of zeros, which is what every edge is here.
using PlainEdge = uint64_t;
} // namespace cudasan::cpu

// These are the types that CUDA's handles point to.

struct CUgraphNode_st {
  cudasan::cpu::Work Does;
  CUgraph_st *Owner;
  /// Its place among the owner's nodes.
  size_t Index;
  /// The nodes that it comes right after, and right before.
  cudasan::cpu::Nodes After = {}, Before = {};
  /// What it is a copy of, which may be gone.
  const CUgraphNode_st *Original = nullptr;
  bool IsEnabled = true;
};

struct CUgraph_st {
  using Node = CUgraphNode_st;
  using Nodes = cudasan::cpu::Nodes;

  CUgraph_st() = default;
  CUgraph_st(const CUgraph_st &Other);

  size_t size() const { return All.size(); }
  Node &operator[](size_t Index) const { return *All[Index]; }
  /// In the order in which they were added.
  Nodes nodes() const;
  /// Each after its dependencies. Those on or behind a cycle are left out.
  Nodes inOrder() const;
  /// Looks in child graphs too.
  Node *findCopyOf(const Node &Original) const;
  /// Whether \p Test holds for some node, in child graphs too.
  bool
  anyWork(const std::function<bool(const cudasan::cpu::Work &)> &Test) const;
  /// Whether it allocates or frees. Such a graph cannot be copied or cut.
  bool ownsMemory() const;

  // These fail on nodes of another graph, and on an edge too many or too few.
  Nodes distinctNodes(const cudaGraphNode_t *First, size_t Count) const;
  void connect(Node *From, Node *To);
  void disconnect(Node *From, Node *To);

  Node &add(cudasan::cpu::Work Does, const Nodes &After);
  void remove(Node &Gone);

  /// Whether a parent has taken it over, with cudaGraphChildGraphOwnershipMove.
  bool IsMoved = false;

private:
  std::vector<std::unique_ptr<Node>> All;
};

struct CUgraphExec_st {
  /// A ChildWork, with the executable graph's own copy.
  cudasan::cpu::Work Body;
  unsigned long long Flags;
  /// Launches of one executable graph never overlap.
  cudasan::cpu::OperationRef LatestLaunch = nullptr;

  CUgraph_st &graph() const {
    return std::get<cudasan::cpu::ChildWork>(Body).graph();
  }
};

#endif
