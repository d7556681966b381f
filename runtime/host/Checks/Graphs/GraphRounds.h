// Lets race checks tell apart the rounds of a graph that the device repeats.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHROUNDS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_GRAPHS_GRAPHROUNDS_H

#include "host/Core/ProcessState.h"

namespace cudasan {

/// A graph's kernel keeps its grid id each time that it runs. The host counts
/// its own launches of graphs in abi::CheckerState::Replays, but it does not
/// see the rounds of a while node, or launches from the device. So such a graph
/// ends in a kernel that adds to the count. That node is there only while the
/// graph is being instantiated, and the program never sees it.
class GraphRounds {
public:
  explicit GraphRounds(ProcessState &Process) : Process(Process) {}

  struct Conditional {
    std::vector<void *> Bodies;
    bool IsLoop;
    ContextId In;
  };
  void conditionalAdded(const void *Node, Conditional New) {
    Conditionals[Node] = std::move(New);
  }

  /// The graph that has to end in a counting node, and what that counts in.
  struct Counted {
    void *Graph;
    std::shared_ptr<Device> Gpu;
    uint64_t Counter;
  };
  /// Whether the executable graph has such nodes is settled at its
  /// instantiation, since an update must not change its topology.
  struct Choice {
    bool Counts = false, IsLaunchedOnDevice = false;
  };
  std::unordered_map<const void *, Choice> Choices;

  struct Body {
    void *Graph;
    GraphShape Shape;
    bool IsLoop;
    ContextId In;
  };
  /// Those of the graph's conditional nodes, at any depth. A node whose adding
  /// we did not see makes the graph a gate.
  std::vector<Body> bodiesIn(GraphShape &Shape, Platform &Devices) const;
  /// Empty if \p In has no race or barrier checks.
  std::vector<Counted> countersFor(void *Graph, const std::vector<Body> &Bodies,
                                   ContextId In, Choice Made) const;

private:
  ProcessState &Process;
  std::unordered_map<const void *, Conditional> Conditionals;
};

} // namespace cudasan

#endif
