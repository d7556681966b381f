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
    if (const Context *In = contextOf())
      Values.fillAllocationsOf(const_cast<void *>(Graph), *In);
    return Graphs.freeAdded(Site, Graph, Block.Begin);
  case GraphEvent::Destroyed:
    return Graphs.graphDestroyed(Graph);
  case GraphEvent::NodeChanged:
    GraphCopies.changed(Graph);
    Races.forgetGraph(Graph);
    return Graphs.changed(Graph);
  case GraphEvent::NodeSwitched:
    GraphCopies.changed(Graph);
    Races.forgetGraph(Graph);
    return Graphs.switched(Graph);
  case GraphEvent::ExecutableDestroyed:
    Rounds.Choices.erase(Graph);
    GraphCopies.destroyed(Graph);
    Races.forgetGraph(Graph);
    return Graphs.destroyed(Graph);
  }
}

GraphCheck::Kernels
LockedSession::kernelsOf(const GraphShape &Shape,
                         std::vector<RaceCheck::Node> *ForRaces) {
  GraphCheck::Kernels All = {std::vector<std::vector<Use>>(Shape.Nodes.size())};
  for (size_t I = 0; I < Shape.Nodes.size(); ++I)
    for (const KernelLaunch &Launch : Shape.Nodes[I].Launches)
      for (auto &[Id, C] : Process.Contexts)
        if (const std::shared_ptr<Kernel> K = C.Code.find(Launch.Kernel)) {
          const LaunchArguments Arguments(*K, Launch, *C.Gpu);
          const OrderCheck::Flags Polling =
              Order.flagsOf(*K, Arguments, *C.Gpu, /*IsInGraph=*/true);
          All.Wait |= Polling.Waits;
          All.Signal |= Polling.TellsOfStart || Polling.TellsOfEnd;
          if (K->Checks)
            All.Uses[I] = Arguments.uses(Arguments.record(nullptr),
                                         Process.Objects.allocations());
          if (ForRaces) {
            RaceCheck::Node &Node = (*ForRaces)[I] =
                Races.nodeFor(*K, Arguments, Launch, C);
            Node.IsGate = Polling.Waits;
            if (Node.Does)
              Node.Does->Launch = Arguments.record(nullptr);
          }
          break;
        }
  // The host may poll what a copy or a set writes.
  for (const GraphShape::Node &Node : Shape.Nodes)
    if (Node.Transfer && Node.Transfer->To.Size && !Process.Contexts.empty())
      All.Signal |= Order.isVisibleToHost(
          Node.Transfer->To.Begin, *Process.Contexts.rbegin()->second.Gpu);
  return All;
}

Status LockedSession::instantiate(void *const *Executable, void *Graph,
                                  std::optional<bool> IsLaunchedOnDevice,
                                  RealCall Real) {
  if (!Executable || !Graph)
    return Real();
  if (const Locked Held(*this); const Context *In = contextOf())
    Values.fillAllocationsOf(Graph, *In);
  GraphShape Shape = Devices->describe(Graph);
  GraphRounds::Choice Made;
  std::vector<GraphRounds::Body> Bodies;
  std::vector<GraphRounds::Counted> Counters;
  std::vector<NodeSwap> Swaps;
  if (const Locked Held(*this); Context *In = contextOf()) {
    Made = IsLaunchedOnDevice
               ? GraphRounds::Choice{In->Checkers.replayCounter() != 0,
                                     *IsLaunchedOnDevice}
               : Rounds.Choices[*Executable];
    Bodies = Rounds.bodiesIn(Shape, *Devices);
    Counters = Rounds.countersFor(Graph, Bodies, In->Id, Made);
    if (IsLaunchedOnDevice == false)
      Entries.loadForGraph(*In, Shape);
    Swaps = swapsFor(Shape);
    for (const GraphRounds::Body &Each : Bodies)
      for (NodeSwap &Inner : swapsFor(Each.Shape))
        Swaps.push_back(std::move(Inner));
  }

  std::vector<void *> Added;
  Added.reserve(Counters.size());
  for (const GraphRounds::Counted &Each : Counters)
    Added.push_back(Each.Gpu->countAtEndOf(Each.Graph, Each.Counter));
  const Status Result = withStandIns(Swaps, [&] { return makingRoom(Real); });
  for (size_t I = 0; I < Added.size(); ++I)
    if (Added[I])
      Counters[I].Gpu->removeNode(Added[I]);
  if (Result != Success)
    return Result;

  // A node that was changed has moved its arguments.
  if (!Swaps.empty())
    Shape = Devices->describe(Graph);
  const Locked Held(*this);
  if (!Swaps.empty())
    Bodies = Rounds.bodiesIn(Shape, *Devices);
  Rounds.Choices[*Executable] = Made;
  // An update has to be quick, so it gets no new copy.
  if (Context *In = contextOf(); In && IsLaunchedOnDevice == false)
    GraphCopies.instantiated(*Executable, Graph, Shape, *In);
  else if (IsLaunchedOnDevice)
    GraphCopies.destroyed(*Executable);
  else
    GraphCopies.changed(*Executable);
  std::vector<RaceCheck::Node> Nodes(Races.isOn() ? Shape.Nodes.size() : 0);
  GraphCheck::Kernels Of = kernelsOf(Shape, Races.isOn() ? &Nodes : nullptr);
  // A body may never run, so none of its uses is certain.
  for (const GraphRounds::Body &Each : Bodies) {
    const GraphCheck::Kernels Inner = kernelsOf(Each.Shape);
    Of.Signal |= Inner.Signal;
    Of.Wait |= Inner.Wait;
    for (size_t I = 0; I < Nodes.size(); ++I)
      if (Shape.Nodes[I].IsConditional) {
        Nodes[I].Signals |= Inner.Signal;
        Nodes[I].IsGate |= Inner.Wait;
      }
  }
  Shape.HasGate |= Of.Wait;
  Graphs.instantiated(*Executable, Shape, std::move(Of));
  if (const Context *In = contextOf();
      In && Races.isOn() && !Graphs.hasSwitchedNodes(*Executable))
    Races.instantiated(*Executable, Shape, std::move(Nodes), *In);
  return Success;
}

} // namespace cudasan
