// Finds races among a graph's nodes, and queues a graph as one piece of work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RaceCheck.h"

#include <algorithm>

namespace cudasan {
namespace {

/// The nodes of a larger graph are not compared with each other.
constexpr size_t MostComparedNodes = 8192;

std::array<uint64_t, 3> nodeKey(const LaunchRecord &Launch) {
  return {reinterpret_cast<uint64_t>(Launch.Kernel), Launch.ArgumentHash, 0};
}
std::array<uint64_t, 3> nodeKey(const Copy &Made) {
  return {Made.To.firstByte(), Made.From.firstByte(), Made.To.Size};
}

/// For each node, a bit for each node that it comes after.
class Ancestry {
public:
  explicit Ancestry(const GraphShape &Shape)
      : Words(Shape.Nodes.size() / 64 + 1), Bits(Shape.Nodes.size() * Words) {
    for (const size_t Node : Shape.inOrder())
      for (const size_t Earlier : Shape.Nodes[Node].After) {
        for (size_t I = 0; I < Words; ++I)
          Bits[Node * Words + I] |= Bits[Earlier * Words + I];
        Bits[Node * Words + Earlier / 64] |= uint64_t{1} << Earlier % 64;
      }
  }

  bool areOrdered(size_t A, size_t B) const {
    return (Bits[A * Words + B / 64] >> B % 64 |
            Bits[B * Words + A / 64] >> A % 64) &
           1;
  }

private:
  const size_t Words;
  std::vector<uint64_t> Bits;
};

} // namespace

void RaceCheck::nodeAdded(const LaunchRecord &Launch) {
  if (!IsOn)
    return;
  if (NodeCalls.size() == StreamTable::MostInGraphs)
    NodeCalls.clear();
  NodeCalls[nodeKey(Launch)] = Launch.LaunchedBy;
}

void RaceCheck::nodeAdded(const CallSite &Site, const Copy &Made) {
  if (NodeCalls.size() == StreamTable::MostInGraphs)
    NodeCalls.clear();
  NodeCalls[nodeKey(Made)] =
      Site.isProgramsOwn() ? Process.Calls.capture(Site) : nullptr;
}

RaceCheck::Node RaceCheck::nodeFor(const Kernel &K,
                                   const LaunchArguments &Arguments,
                                   const KernelLaunch &Launch,
                                   const Context &In) const {
  Node New;
  New.Signals = K.maySignal();
  if (!K.Checks)
    return New;
  if (const auto &Accesses = K.Checks->Accesses;
      Accesses && (Arguments.data() || Accesses->ArgumentSteps.empty()) &&
      Launch.Grid.volume() && Launch.Block.volume())
    New.Does.emplace(K, Arguments, Launch, In, Process.Objects);
  return New;
}

void RaceCheck::instantiated(const void *Executable, const GraphShape &Shape,
                             std::vector<Node> Nodes, const Context &In) {
  Graph New;
  std::vector<Operation> Operations;
  std::vector<size_t> NodeOfOperation;
  // Unlike a context's, this number has its top bit set.
  const uint64_t OwnMemory = ~++GraphCount;
  for (const size_t I : Shape.inOrder()) {
    const GraphShape::Node &Given = Shape.Nodes[I];
    Node &Each = Nodes[I];
    New.Signals |= Each.Signals;
    Each.IsGate |=
        Given.IsGate ||
        std::any_of(Given.After.begin(), Given.After.end(),
                    [&](size_t Earlier) { return Nodes[Earlier].IsGate; });
    if (Given.Transfer)
      Each.Does.emplace(*Given.Transfer, In, Process.Objects);
    if (!Each.Does || Each.IsGate)
      continue;
    const auto Call = NodeCalls.find(
        Given.Transfer ? nodeKey(*Given.Transfer) : nodeKey(Each.Does->Launch));
    // A library has made it.
    if (Call != NodeCalls.end() && !Call->second)
      continue;
    Each.Does->Launch.LaunchedBy =
        Call == NodeCalls.end() ? nullptr : Call->second;
    New.Signals |= isPolledUnseen(*Each.Does, *In.Gpu);
    Each.Does->placeInGraph(OwnMemory);
    Operations.push_back(std::move(*Each.Does));
    NodeOfOperation.push_back(I);
  }
  New.Does = std::make_shared<Work>(std::move(Operations));
  if (Shape.Nodes.size() <= MostComparedNodes)
    findConflictsIn(New, Shape, NodeOfOperation);
  Graphs[Executable] = std::move(New);
}

void RaceCheck::findConflictsIn(Graph &Of, const GraphShape &Shape,
                                const std::vector<size_t> &NodeOfOperation) {
  constexpr size_t MostConflicts = 64;
  const Ancestry Order(Shape);
  const std::vector<Operation> &All = Of.Does->Operations;
  Finder.refill();
  for (size_t Second = 0; Second < All.size(); ++Second)
    for (size_t First = 0;
         First < Second && Of.Conflicts.size() < MostConflicts; ++First) {
      const LaunchRecord &A = All[First].Launch, &B = All[Second].Launch;
      const std::vector<size_t> &Overlapped =
          Shape.Nodes[NodeOfOperation[Second]].Overlaps;
      const bool IsProgrammatic = std::count(
          Overlapped.begin(), Overlapped.end(), NodeOfOperation[First]);
      if (!IsProgrammatic &&
          Order.areOrdered(NodeOfOperation[First], NodeOfOperation[Second]))
        continue;
      for (const size_t Each : {First, Second})
        Finder.leaveUnrooted(All[Each]);
      const bool AreTwins = A.Kernel && nodeKey(A) == nodeKey(B);
      if (auto Found = Finder.between(All[First], All[Second],
                                      IsProgrammatic ? Concurrency::Programmatic
                                      : AreTwins ? Concurrency::UnorderedTwins
                                                 : Concurrency::Unordered))
        Of.Conflicts.emplace_back(
            *Found, IsProgrammatic ? StreamRace::Between::DependentLaunches
                                   : StreamRace::Between::Nodes);
    }
}

RaceCheck::Findings RaceCheck::launchingGraph(const HostCall *By,
                                              const void *Executable,
                                              const StreamRef &Stream) {
  Process.Streams.mayHaveReadSignals();
  Findings Found = {Process.Streams.stamp(*Stream.Queue), {}};
  const auto Known = Graphs.find(Executable);
  if (Known == Graphs.end())
    return Found;
  Graph &Launched = Known->second;
  const QueuedWork New = {Found.At, Launched.Does, By, Stream.Handle};
  Found.Races = queue(New, *Stream.Queue);
  for (const auto &[Bytes, Of] : std::exchange(Launched.Conflicts, {}))
    Found.Races.push_back({Of, Bytes, New, New});
  if (Launched.Signals)
    signal(*Stream.Queue);
  return Found;
}

} // namespace cudasan
