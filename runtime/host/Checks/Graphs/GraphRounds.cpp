// Lets race checks tell apart the rounds of a graph that the device repeats.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GraphRounds.h"

namespace cudasan {

void GraphRounds::add(void *Graph, const Context &In,
                      std::vector<Counted> &To) {
  if (const uint64_t Counter = In.Checkers.replayCounter())
    To.push_back({Graph, In.Gpu, Counter});
}

void GraphRounds::addLoops(const GraphShape &Shape, Platform &Devices,
                           std::vector<Counted> &To) {
  for (const GraphShape::Node &Node : Shape.Nodes) {
    const auto Found = Conditionals.find(Node.Handle);
    if (!Node.IsConditional || Found == Conditionals.end())
      continue;
    const auto &[Bodies, IsLoop, Id] = Found->second;
    for (void *Body : Bodies) {
      addLoops(Devices.describe(Body), Devices, To);
      if (const auto In = Process.Contexts.find(Id);
          IsLoop && In != Process.Contexts.end())
        add(Body, In->second, To);
    }
  }
}

std::vector<GraphRounds::Counted>
GraphRounds::countersFor(void *Graph, const GraphShape &Shape, Context &In,
                         Choice Made, Platform &Devices) {
  std::vector<Counted> All;
  if (Made.Counts)
    addLoops(Shape, Devices, All);
  if (Made.Counts && Made.IsLaunchedOnDevice)
    add(Graph, In, All);
  return All;
}

} // namespace cudasan
