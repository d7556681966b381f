// Lets race checks tell apart the rounds of a graph that the device repeats.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GraphRounds.h"

namespace cudasan {

std::vector<GraphRounds::Body> GraphRounds::bodiesIn(GraphShape &Shape,
                                                     Platform &Devices) const {
  std::vector<Body> All;
  for (const GraphShape::Node &Node : Shape.Nodes) {
    if (!Node.IsConditional)
      continue;
    const auto Found = Conditionals.find(Node.Handle);
    Shape.HasGate |= Found == Conditionals.end();
    if (Found == Conditionals.end())
      continue;
    const auto &[Graphs, IsLoop, In] = Found->second;
    for (void *Graph : Graphs) {
      GraphShape Inner = Devices.describe(Graph);
      for (Body &Nested : bodiesIn(Inner, Devices))
        All.push_back(std::move(Nested));
      Shape.HasGate |= Inner.HasGate;
      All.push_back({Graph, std::move(Inner), IsLoop, In});
    }
  }
  return All;
}

std::vector<GraphRounds::Counted>
GraphRounds::countersFor(void *Graph, const std::vector<Body> &Bodies,
                         ContextId In, Choice Made) const {
  std::vector<Counted> All;
  auto Add = [&](void *Repeated, ContextId Id) {
    if (const auto Owner = Process.Contexts.find(Id);
        Made.Counts && Owner != Process.Contexts.end())
      if (const uint64_t Counter = Owner->second.Checkers.replayCounter())
        All.push_back({Repeated, Owner->second.Gpu, Counter});
  };
  for (const Body &Each : Bodies)
    if (Each.IsLoop)
      Add(Each.Graph, Each.In);
  if (Made.IsLaunchedOnDevice)
    Add(Graph, In);
  return All;
}

} // namespace cudasan
