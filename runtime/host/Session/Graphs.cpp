// The building and instantiation of graphs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

namespace cudasan {

void LockedSession::conditionalAdded(const void *Node,
                                     std::vector<void *> Bodies, bool IsLoop) {
  const Locked Held(*this);
  if (const Context *In = contextOf())
    Rounds.conditionalAdded(Node, {std::move(Bodies), IsLoop, In->Id});
}

void LockedSession::graphChanged(const CallSite &Site, GraphEvent What,
                                 const void *Graph, ByteRange Block) {
  const Locked Held(*this);
  switch (What) {
  case GraphEvent::AllocationAdded:
    return Graphs.allocationAdded(Site, Graph, Block);
  case GraphEvent::FreeAdded:
    return Graphs.freeAdded(Site, Graph, Block.Begin);
  case GraphEvent::Destroyed:
    return Graphs.graphDestroyed(Graph);
  case GraphEvent::NodeChanged:
    return Graphs.changed(Graph);
  case GraphEvent::NodeSwitched:
    return Graphs.switched(Graph);
  case GraphEvent::ExecutableDestroyed:
    Rounds.Choices.erase(Graph);
    return Graphs.destroyed(Graph);
  }
}

/// Also marks \p Shape as gated if one of its kernels may spin.
GraphCheck::Kernels LockedSession::kernelsOf(GraphShape &Shape) {
  GraphCheck::Kernels All = {std::vector<std::vector<Use>>(Shape.Nodes.size())};
  for (size_t I = 0; I < Shape.Nodes.size(); ++I)
    for (const KernelLaunch &Launch : Shape.Nodes[I].Launches)
      for (auto &[Id, C] : Process.Contexts)
        if (const std::shared_ptr<Kernel> K = C.Code.find(Launch.Kernel)) {
          const LaunchArguments Arguments(*K, Launch, *C.Gpu);
          const OrderCheck::Flags Polling =
              Order.flagsOf(*K, Arguments, *C.Gpu, /*IsInGraph=*/true);
          Shape.HasGate |= Polling.Waits;
          All.Signal |= Polling.TellsOfStart || Polling.TellsOfEnd;
          if (K->Checks)
            All.Uses[I] = Arguments.uses(Arguments.record(nullptr),
                                         Process.Objects.allocations());
          break;
        }
  return All;
}

Status LockedSession::instantiate(void *const *Executable, void *Graph,
                                  std::optional<bool> IsLaunchedOnDevice,
                                  RealCall Real) {
  if (!Executable || !Graph)
    return Real();
  GraphShape Shape = Devices->describe(Graph);
  GraphRounds::Choice Made;
  std::vector<GraphRounds::Counted> Counters;
  if (const Locked Held(*this); Context *In = contextOf()) {
    Made = IsLaunchedOnDevice
               ? GraphRounds::Choice{In->Checkers.replayCounter() != 0,
                                     *IsLaunchedOnDevice}
               : Rounds.Choices[*Executable];
    Counters = Rounds.countersFor(Graph, Shape, *In, Made, *Devices);
  }

  std::vector<void *> Added;
  Added.reserve(Counters.size());
  for (const GraphRounds::Counted &Each : Counters)
    Added.push_back(Each.Gpu->countAtEndOf(Each.Graph, Each.Counter));
  const Status Result = makingRoom(Real);
  for (size_t I = 0; I < Added.size(); ++I)
    if (Added[I])
      Counters[I].Gpu->removeNode(Added[I]);
  if (Result != Success)
    return Result;

  const Locked Held(*this);
  Rounds.Choices[*Executable] = Made;
  GraphCheck::Kernels Of = kernelsOf(Shape);
  Graphs.instantiated(*Executable, Shape, std::move(Of));
  return Success;
}

} // namespace cudasan
