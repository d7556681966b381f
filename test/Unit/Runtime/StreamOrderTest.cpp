// Tests what is known of the order of streams, and of a graph's nodes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeDevice.h"
#include "host/Streams/GraphMemory.h"

#include <gtest/gtest.h>
#include <random>

namespace cudasan {
namespace {

class Order : public testing::Test {
protected:
  Order() { State->Blocking = {&Handles[Blocking], &Handles[AlsoBlocking]}; }

  enum { First, Second, Third, Blocking, AlsoBlocking, Count };
  StreamRef stream(int Which) { return {1, Gpu, &Handles[Which]}; }
  StreamRef legacy() { return {1, Gpu, legacyStream()}; }
  bool follows(const StreamRef &Stream, const Point &P) {
    return Tested.enqueue(Stream).isAfter(P);
  }

  char Handles[Count] = {}, Events[3] = {};
  std::shared_ptr<FakeGpu> State = std::make_shared<FakeGpu>();
  FakeDevice Gpu{State};
  std::atomic<uint64_t> Now = 0;
  StreamOrder Tested{Now};
};

TEST_F(Order, AnEventCarriesOnlyWhatPrecededItsRecord) {
  const Point Before = Tested.tick(stream(First));
  Tested.record(Events, stream(First));
  const Point After = Tested.tick(stream(First));
  Tested.wait(stream(Second), Events);
  EXPECT_TRUE(follows(stream(Second), Before));
  EXPECT_FALSE(follows(stream(Second), After));
  EXPECT_FALSE(follows(stream(Third), Before));
  Tested.eventFinished(Events);
  EXPECT_TRUE(follows(stream(Third), Before));
  EXPECT_FALSE(follows(stream(Third), After));
}

TEST_F(Order, TheLegacyStreamJoinsOnlyBlockingOnes) {
  const Point P = Tested.tick(stream(Blocking)), Q = Tested.tick(stream(First));
  EXPECT_FALSE(follows(stream(AlsoBlocking), P));
  EXPECT_TRUE(follows(legacy(), P));
  EXPECT_FALSE(follows(legacy(), Q));
  EXPECT_TRUE(follows(stream(AlsoBlocking), P));
  EXPECT_FALSE(follows(stream(Second), P));
}

TEST_F(Order, EachThreadHasItsOwnPerThreadStream) {
  const StreamRef Own = {1, Gpu, perThreadStream()};
  const Point P = Tested.tick(Own);
  EXPECT_TRUE(follows(Own, P));
  std::thread([&] { EXPECT_FALSE(follows(Own, P)); }).join();
}

TEST_F(Order, AWaitForAContextSaysNothingOfAnother) {
  const Point P = Tested.tick({2, Gpu, legacyStream()});
  Tested.contextFinished(1, Now);
  EXPECT_FALSE(follows(legacy(), P));
  Tested.contextFinished(2, Now);
  EXPECT_TRUE(follows(legacy(), P));
}

TEST_F(Order, ANewStreamWithAnOldHandleStartsAfresh) {
  const Point P = Tested.tick(stream(First));
  Tested.streamDestroyed(&Handles[First]);
  EXPECT_FALSE(follows(stream(First), P));
}

TEST_F(Order, AGateMayTellOfWhatPrecedesItAndWaitForAnything) {
  const Point Told = Tested.tick(stream(First));
  Tested.gate(stream(First));
  EXPECT_TRUE(follows(stream(Second), Told));
  EXPECT_TRUE(Tested.enqueue(stream(First)).isGated());
  EXPECT_FALSE(Tested.enqueue(stream(Second)).isGated());

  const Point Awaited = Tested.tick(stream(Third));
  Tested.streamFinished(stream(First), Now);
  EXPECT_TRUE(follows(stream(Second), Awaited));
  EXPECT_FALSE(Tested.enqueue(stream(First)).isGated());
}

TEST_F(Order, StreamsThatEndWithAGateDoNotPileUp) {
  Tested.gate(stream(First));
  for (int Task = 0; Task < 1000; ++Task) {
    Tested.gate(stream(Blocking));
    Tested.streamDestroyed(&Handles[Blocking]);
  }
  EXPECT_LE(Tested.enqueue(legacy()).size(), 257U);
  EXPECT_TRUE(Tested.mayBeGated(Tested.enqueue(stream(First))));
  Tested.contextFinished(1, Now);
  EXPECT_FALSE(Tested.mayBeGated(Tested.enqueue(stream(First))));
}

TEST_F(Order, ClocksAgreeWithSetsOfPredecessors) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  using Set = std::set<size_t>;
  auto Join = [](Set &To, const Set &From) {
    To.insert(From.begin(), From.end());
  };
  std::vector<Point> Points;
  Set OfStream[Count + 1], OfEvent[3], OfHost;
  for (int Step = 0; Step < 600; ++Step) {
    const unsigned Which = Random() % (Count + 1), Event = Random() % 3;
    const StreamRef S = Which == Count ? legacy() : stream(Which);
    Set &Seen = OfStream[Which];
    for (const unsigned Other : {Blocking, AlsoBlocking, Count})
      if (Which >= Blocking && (Which == Count || Other == Count))
        Join(Seen, OfStream[Other]);

    if (const unsigned Action = Random() % 20; Action < 8) {
      Seen.insert(Points.size());
      Points.push_back(Tested.tick(S));
    } else if (Action < 13) {
      Tested.record(&Events[Event], S);
      OfEvent[Event] = Seen;
    } else if (Action < 19) {
      Tested.wait(S, &Events[Event]);
      Join(Seen, OfEvent[Event]);
    } else {
      Tested.streamFinished(S, Now);
      Join(OfHost, Seen);
    }
    const Clock &Found = Tested.enqueue(S);
    for (size_t P = 0; P < Points.size(); ++P)
      ASSERT_EQ(Found.isAfter(Points[P]), Seen.count(P) || OfHost.count(P))
          << "step " << Step << ", point " << P;
  }
}

class Nodes : public testing::Test {
protected:
  Nodes() { Graph.AreEdgesKnown = true; }

  size_t add(std::vector<size_t> After) {
    Graph.Nodes.emplace_back().After = std::move(After);
    return Graph.Nodes.size() - 1;
  }
  size_t allocate(uint64_t Size, std::vector<size_t> After) {
    const size_t New = add(std::move(After));
    Graph.Nodes[New].Allocates = Base;
    Graph.Nodes[New].Size = abi::paddedEnd(Size);
    History.Allocations[{Base, abi::paddedEnd(Size)}] = {Size, &Call, 1};
    return New;
  }
  size_t deallocate(std::vector<size_t> After) {
    const size_t New = add(std::move(After));
    Graph.Nodes[New].Frees = Base;
    return New;
  }
  GraphMemory memory() const { return {Graph, History, &Call}; }
  std::optional<Misuse> judge(size_t Node) const {
    const auto Found = memory().judge(Node, transferAt(Base, &Call));
    return Found ? std::optional(Found->What) : std::nullopt;
  }

  const HostCall Call = {"cudaMallocAsync", {}};
  GraphShape Graph;
  GraphHistory History;
};

TEST_F(Nodes, AUseMustLieBetweenTheAllocationAndTheFree) {
  const size_t Early = add({}), Born = allocate(16, {});
  const size_t Within = add({Born}), Beside = add({Born});
  const size_t Late = add({deallocate({Early, Within})});
  EXPECT_EQ(judge(Within), std::nullopt);
  EXPECT_EQ(judge(Early), Misuse::BeforeAllocation);
  EXPECT_EQ(judge(Beside), Misuse::UnorderedFree);
  EXPECT_EQ(judge(Late), Misuse::AfterFree);
  Graph.AreEdgesKnown = false;
  EXPECT_EQ(judge(Beside), std::nullopt);
}

TEST_F(Nodes, BlocksThatShareAnAddressShareTheLargestBounds) {
  const size_t Large = add({allocate(1000, {})});
  const size_t Small = add({allocate(16, {deallocate({Large})})});
  EXPECT_EQ(judge(Large), std::nullopt);
  EXPECT_EQ(judge(Small), std::nullopt);
  const std::vector<GraphMemory::Extent> Extents = memory().extents();
  ASSERT_EQ(Extents.size(), 1U);
  EXPECT_TRUE(Extents[0].IsTracked);
  EXPECT_EQ(Extents[0].Block.Size, 1000U);
  EXPECT_EQ(Extents[0].Block.FreedBy, nullptr);
}

TEST_F(Nodes, ABlockThatUncheckedCodeAddedIsLeftAlone) {
  const size_t Late = add({deallocate({allocate(16, {})})});
  History = {};
  EXPECT_EQ(judge(Late), std::nullopt);
  EXPECT_FALSE(memory().extents().at(0).IsTracked);
}

} // namespace
} // namespace cudasan
