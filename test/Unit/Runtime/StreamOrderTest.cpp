// Tests what is known of the order of streams.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeDevice.h"
#include "host/Core/StreamTable.h"

#include <gtest/gtest.h>
#include <random>
#include <thread>

namespace cudasan {
namespace {

class Order : public testing::Test {
protected:
  Order() { Fake->Blocking = {&Handles[Blocking], &Handles[AlsoBlocking]}; }

  enum { First, Second, Third, Blocking, AlsoBlocking, Count };
  Stream &find(void *Handle, StreamOwner Owner = {1, 1}) {
    return *Tested.find(Handle, Owner, *Gpu);
  }
  Stream &stream(int Which) { return find(&Handles[Which]); }
  Stream &legacy() { return find(legacyStream()); }
  bool follows(Stream &S, const Point &P) {
    return Tested.enqueue(S).isAfter(P);
  }

  char Handles[Count] = {}, Events[3] = {};
  std::shared_ptr<FakeGpu> Fake = std::make_shared<FakeGpu>();
  std::unique_ptr<Device> Gpu = openFakeDevice(Fake);
  StreamTable Tested;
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
  const Point P = Tested.tick(find(perThreadStream()));
  EXPECT_TRUE(follows(find(perThreadStream()), P));
  std::thread([&] {
    EXPECT_FALSE(follows(find(perThreadStream()), P));
  }).join();
}

TEST_F(Order, AWaitForAContextSaysNothingOfAnother) {
  const Point P = Tested.tick(find(legacyStream(), {2, 2}));
  Tested.contextFinished(1, Tested.latest());
  EXPECT_FALSE(follows(legacy(), P));
  Tested.contextFinished(2, Tested.latest());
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
  Tested.streamFinished(stream(First), Tested.latest());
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
  Tested.contextFinished(1, Tested.latest());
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
    Stream &S = Which == Count ? legacy() : stream(Which);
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
      Tested.streamFinished(S, Tested.latest());
      Join(OfHost, Seen);
    }
    const Clock &Found = Tested.enqueue(S);
    for (size_t P = 0; P < Points.size(); ++P)
      ASSERT_EQ(Found.isAfter(Points[P]), Seen.count(P) || OfHost.count(P))
          << "step " << Step << ", point " << P;
  }
}

} // namespace
} // namespace cudasan
