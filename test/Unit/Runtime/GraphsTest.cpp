// Tests graphs, from their instantiation through each of their launches.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <list>

using namespace testing;

namespace cudasan {
namespace {

/// A GraphShape's address is its cudaGraph_t.
class Graphs : public SessionFixture {
protected:
  Graphs() { Gpu->Kernel.UsesPointer = true; }

  /// The node follows the one before it, unless \p After is given.
  GraphShape::Node &
  addNode(std::optional<std::vector<size_t>> After = std::nullopt) {
    if (!After && !Graph.Nodes.empty())
      After = {{Graph.Nodes.size() - 1}};
    return Graph.Nodes.emplace_back(GraphShape::Node{
        &Graph, nullptr, After.value_or(std::vector<size_t>())});
  }
  void addKernel(uint64_t Pointer,
                 std::optional<std::vector<size_t>> After = std::nullopt) {
    void *&Argument = Arguments.emplace_back(&Pointers.emplace_back(Pointer));
    const KernelLaunch Node = {
        &Gpu->Kernel, {1, 1, 1}, {5, 1, 1}, 0, &Argument};
    Tested->kernelInGraph({"cudaGraphAddKernelNode", nullptr}, Node,
                          [](const void *Kernel, void *&Function) {
                            Function = const_cast<void *>(Kernel);
                            return Success;
                          });
    addNode(std::move(After)).Launches = {Node};
  }
  void addAllocation() {
    Tested->graphChanged({"cudaGraphAddMemAllocNode", nullptr},
                         GraphEvent::AllocationAdded, &Graph, {Base, 16});
    GraphShape::Node &New = addNode();
    New.Allocates = Base;
    New.Size = abi::paddedEnd(16);
  }
  void addFree() {
    Tested->graphChanged({"cudaGraphAddMemFreeNode", nullptr},
                         GraphEvent::FreeAdded, &Graph, {Base, 0});
    addNode().Frees = Base;
  }

  /// Returns the graphs that ended in a counting node during CUDA's call.
  std::multiset<void *> instantiate(std::optional<bool> IsForDevice = false,
                                    Status Result = Success) {
    std::multiset<void *> Counting;
    Tested->instantiate(&Executable, &Graph, IsForDevice, [&] {
      Counting = Gpu->Counting;
      return Result;
    });
    EXPECT_THAT(Gpu->Counting, IsEmpty());
    return Counting;
  }
  std::multiset<void *> update() { return instantiate(std::nullopt); }
  void tell(GraphEvent What) {
    Tested->graphChanged({"call", nullptr}, What, Executable);
  }
  /// Its kernels add what they find at Base to Seen.
  void launchGraph(void *In) {
    Tested->launchGraph({"cudaGraphLaunch", nullptr}, Executable, In, [&] {
      Gpu->queue(In, [&] { Seen.push_back(Gpu->boundsAt(Base)); });
      return Success;
    });
  }
  std::string outputOfLaunch() {
    EXPECT_EQ(takeOutput(), "");
    launchGraph(&Stream);
    return takeOutput();
  }

  GraphShape Graph;
  void *Executable = &Graph.Nodes;
  std::vector<Ends> Seen;
  std::list<uint64_t> Pointers;
  std::list<void *> Arguments;
};

TEST_F(Graphs, EachLaunchGivesItsMemoryLifeAnew) {
  addAllocation();
  addKernel(Base);
  addFree();
  instantiate();
  launchGraph(&Stream);
  launchGraph(&Other);
  // The second launch follows the first, whatever its stream.
  Gpu->run(&Other);
  EXPECT_THAT(Seen, ElementsAre(live(Base, 16), live(Base, 16)));
  EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
  EXPECT_EQ(Tested->sizeAsAsked({Base, 512}), 16U);

  tell(GraphEvent::ExecutableDestroyed);
  synchronize();
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Graphs, WhatALaunchLeavesAllocatedLivesUntilItsFree) {
  addAllocation();
  addKernel(Base);
  instantiate();
  for (int Round = 0; Round < 2; ++Round) {
    launchGraph(&Stream);
    Program->add({Base, 512, MemoryKind::Device, false});
    Gpu->run(&Stream);
    EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
    EXPECT_EQ(freeIn(&Stream, Base), FreeOutcome::Forward);
    Gpu->run(&Stream);
    EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
  }
}

TEST_F(Graphs, ANodeAfterTheFreeIsReportedAtTheFirstLaunch) {
  addAllocation();
  addFree();
  addKernel(Base);
  instantiate();
  EXPECT_THAT(outputOfLaunch(),
              AllOf(HasSubstr("queued after the free"), HasSubstr("a.cu:7"),
                    HasSubstr("freed by cudaGraphAddMemFreeNode")));
  EXPECT_EQ(outputOfLaunch(), "");
}

TEST_F(Graphs, ANodeBesideTheFreeIsReportedUnlessAFlagMayOrderThem) {
  addAllocation();
  addFree();
  addKernel(Base, std::vector<size_t>{0});
  Graph.HasGate = true;
  instantiate();
  EXPECT_EQ(outputOfLaunch(), "");
  Graph.HasGate = false;
  update();
  EXPECT_THAT(outputOfLaunch(), HasSubstr("nothing orders the free"));
}

TEST_F(Graphs, ACopyOfMemoryThatHasBeenFreedSinceIsStale) {
  allocate(Base, 16);
  addNode().Transfer = Copy{linearSpan(Base, 1)};
  instantiate();
  EXPECT_EQ(outputOfLaunch(), "");
  deallocate(Base);
  EXPECT_THAT(outputOfLaunch(), HasSubstr("the graph still holds"));
}

TEST_F(Graphs, AKernelsFreedPointerIsStaleUnlessItsAddressCameBack) {
  allocate(Base + 512, 16);
  addKernel(Base + 512);
  instantiate();
  deallocate(Base + 512);
  runShort();
  allocate(Base + 512, 16);
  EXPECT_EQ(outputOfLaunch(), "");
  allocate(Base, 4096);
  EXPECT_THAT(outputOfLaunch(), HasSubstr("the graph still holds"));
}

TEST_F(Graphs, AChangedNodeIsNotJudgedUntilAnUpdateAndADisabledOneNever) {
  for (const GraphEvent What :
       {GraphEvent::NodeChanged, GraphEvent::NodeSwitched}) {
    start("");
    Graph = {};
    allocate(Base, 16);
    addNode().Transfer = Copy{linearSpan(Base, 1)};
    instantiate();
    tell(What);
    deallocate(Base);
    EXPECT_EQ(outputOfLaunch(), "");
    update();
    EXPECT_EQ(outputOfLaunch().empty(), What == GraphEvent::NodeSwitched);
  }
}

TEST_F(Graphs, ALaunchUsesStreamOrderedMemoryInItsStream) {
  allocateIn(&Other, Base, 16);
  addKernel(Base);
  instantiate();
  EXPECT_THAT(outputOfLaunch(), HasSubstr("after the allocation"));
}

TEST_F(Graphs, OneThatWasNeverSeenMayWaitForAnything) {
  allocateIn(&Other, Base, 16);
  launchGraph(&Stream);
  EXPECT_EQ(setIn(&Stream, Base), Success);
}

class Rounds : public Graphs {
protected:
  /// Makes a conditional node of \p In.
  void addConditional(GraphShape &In, GraphShape &Body, bool IsLoop) {
    GraphShape::Node &New = In.Nodes.emplace_back();
    New.Handle = &Body.Nodes;
    New.IsConditional = true;
    Tested->conditionalAdded(New.Handle, {&Body}, IsLoop);
  }
  void loadCheckers() {
    Gpu->Variables[abi::CheckersName];
    addKernel(0);
  }

  GraphShape Branch, Loop, InnerLoop;
};

TEST_F(Rounds, TheHostCountsItsOwnLaunchesInStreamOrder) {
  loadCheckers();
  EXPECT_THAT(instantiate(), IsEmpty());
  for (int64_t Number = 1; Number <= 2; ++Number) {
    launchGraph(&Stream);
    EXPECT_EQ(Gpu->checkers().Replays.Begin, (Number - 1) << 32);
    Gpu->run(&Stream);
    EXPECT_EQ(Gpu->checkers().Replays.Begin, Number << 32);
  }
}

TEST_F(Rounds, EachLoopsBodyCountsItsOwnAndTheProgramSeesNoNode) {
  loadCheckers();
  addConditional(Graph, Branch, /*IsLoop=*/false);
  addConditional(Branch, Loop, /*IsLoop=*/true);
  addConditional(Loop, InnerLoop, /*IsLoop=*/true);
  EXPECT_THAT(instantiate(), UnorderedElementsAre(&Loop, &InnerLoop));
  EXPECT_THAT(instantiate(false, InvalidValue), SizeIs(2));
}

TEST_F(Rounds, AGraphThatTheDeviceLaunchesCountsThroughItsUpdates) {
  loadCheckers();
  EXPECT_THAT(instantiate(/*IsForDevice=*/true), ElementsAre(&Graph));
  EXPECT_THAT(update(), ElementsAre(&Graph));
}

TEST_F(Rounds, AnUpdateKeepsTheTopologyOfAGraphThatHadNoChecks) {
  addConditional(Graph, Loop, /*IsLoop=*/true);
  EXPECT_THAT(instantiate(/*IsForDevice=*/true), IsEmpty());
  loadCheckers();
  EXPECT_THAT(update(), IsEmpty());
}

class CopiedGraphs : public Graphs {
protected:
  CopiedGraphs() {
    Gpu->Kernel.Entries = {abi::EntryKind::Whole, abi::EntryKind::Interior};
    allocate(Base, 16);
    for (const uint64_t Pointer : {Base, Base + 4}) {
      addKernel(Pointer);
      Graph.Nodes.back().Handle = &Pointers.back();
    }
  }
  /// Whether the copy ran, and not the program's own graph.
  bool launchesCopy(void *In) {
    const int Before = Gpu->CopyLaunches;
    launchGraph(In);
    return Gpu->CopyLaunches > Before;
  }
};

TEST_F(CopiedGraphs, ACopyWithBoundedEntriesRunsInTheProgramsPlace) {
  instantiate();
  EXPECT_THAT(Gpu->GraphCopy,
              ElementsAre(Pair(abi::EntryKind::Whole, live(Base, 16)),
                          Pair(abi::EntryKind::Interior, live(Base, 16))));
  EXPECT_TRUE(launchesCopy(&Stream));
  Gpu->runAll();
  EXPECT_THAT(Seen, IsEmpty());
  tell(GraphEvent::ExecutableDestroyed);
  EXPECT_THAT(Gpu->GraphCopy, IsEmpty());
}

TEST_F(Graphs, AnInstantiationLoadsEntriesOnlyWhileTheDeviceIsIdle) {
  Gpu->Kernel.Entries = {abi::EntryKind::Whole, abi::EntryKind::Interior};
  allocate(Base, 16);
  launchIn(&Stream, Base);
  addKernel(Base + 4);
  Graph.Nodes.back().Handle = &Pointers.back();
  instantiate();
  EXPECT_THAT(Gpu->GraphCopy, IsEmpty());
  synchronize(&Stream);
  instantiate();
  EXPECT_THAT(Gpu->GraphCopy,
              ElementsAre(Pair(abi::EntryKind::Interior, live(Base, 16))));
}

TEST_F(CopiedGraphs, AnyChangeEndsTheCopy) {
  const std::function<void()> Changes[] = {
      [&] { tell(GraphEvent::NodeChanged); },
      [&] { tell(GraphEvent::NodeSwitched); }, [&] { update(); },
      [&] { Tested->pointerSteppedBack(Base); },
      [&] { Gpu->CanLaunchCopy = false; }};
  for (const auto &Change : Changes) {
    instantiate();
    EXPECT_TRUE(launchesCopy(&Stream));
    Change();
    EXPECT_FALSE(launchesCopy(&Stream));
    EXPECT_THAT(Gpu->GraphCopy, IsEmpty());
  }
}

TEST_F(CopiedGraphs, AfterAFreeTheKernelsLookTheirBoundsUp) {
  instantiate();
  deallocate(Base);
  EXPECT_FALSE(launchesCopy(&Stream));
  Gpu->runAll();
  EXPECT_THAT(Seen, ElementsAre(freed(Base, 16)));
}

TEST_F(CopiedGraphs, NoneIsMadeIfALaunchOrAChangeCouldGoUnseen) {
  instantiate(/*IsForDevice=*/true);
  EXPECT_THAT(Gpu->GraphCopy, IsEmpty());
  Graph.HasGate = true;
  instantiate();
  EXPECT_THAT(Gpu->GraphCopy, IsEmpty());
}

} // namespace
} // namespace cudasan
