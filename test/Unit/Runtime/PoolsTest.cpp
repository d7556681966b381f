// Tests what kernels see of pools and mappings, as their streams go on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <random>
#include <thread>

namespace cudasan {
namespace {

class PoolsTest : public SessionFixture {
protected:
  static constexpr uint64_t SlabSize = 2048;

  void tell(PoolEvent::Kind What, ByteRange Bytes) {
    Tested->poolChanged({"call", nullptr}, {What, Bytes});
  }

  void makePool() {
    LinkedCode Code;
    Code.DescribesPools = true;
    Tested->codeLinked(Code);
    allocate(Base, SlabSize);
    tell(PoolEvent::MarkedDead, {Base, SlabSize});
  }

  void launchIn(void *Queue, std::function<void()> Kernel = [] {}) {
    launch({Queue, 0, std::move(Kernel)});
  }

  bool allows(uint64_t Address) {
    const auto [Begin, End] = Gpu->boundsAt(Address);
    return Begin <= Address && Address < End;
  }

  bool permitsSet(Span S) { return setIn(&Stream, S) == Success; }
};

TEST_F(PoolsTest, AReleaseTakesEffectInStreamOrder) {
  makePool();
  tell(PoolEvent::MarkedLive, {Base + 8, 100});
  std::vector<bool> Seen;
  auto Look = [&] { Seen.push_back(allows(Base + 8)); };
  launchIn(&Stream, Look);
  tell(PoolEvent::MarkedDead, {Base + 8, 100});
  launchIn(&Stream, Look);
  Gpu->run(&Stream);
  EXPECT_EQ(Seen, (std::vector{true, false}));
}

TEST_F(PoolsTest, AReleaseWaitsForTheKernelsOfOtherStreams) {
  makePool();
  tell(PoolEvent::MarkedLive, {Base, 100});
  launchIn(&Other);
  tell(PoolEvent::MarkedDead, {Base, 100});
  launchIn(&Stream);
  Gpu->run(&Stream);
  EXPECT_TRUE(allows(Base));
  Gpu->run(&Other);
  launchIn(&Stream);
  EXPECT_FALSE(allows(Base));
}

TEST_F(PoolsTest, AStreamDoesNotFollowAnEndedOneThatHadItsHandle) {
  for (void *Handle : {static_cast<void *>(&Stream), perThreadStream()}) {
    start("");
    makePool();
    tell(PoolEvent::MarkedLive, {Base, 100});
    // A new thread tends to get the id of the last.
    std::thread([&] { launchIn(Handle); }).join();
    tell(PoolEvent::MarkedDead, {Base, 100});
    Gpu->Queued[&Other] = std::exchange(Gpu->Queued[Handle], {});
    Tested->ordered(OrderEvent::StreamDestroyed, &Stream);

    std::thread([&] { launchIn(Handle); }).join();
    Gpu->run(Handle);
    EXPECT_TRUE(allows(Base));
    Gpu->run(&Other);
    launchIn(Handle);
    EXPECT_FALSE(allows(Base));
  }
}

TEST_F(PoolsTest, AStreamMayBeDestroyedBeforeItsLaunchHasReturned) {
  makePool();
  tell(PoolEvent::MarkedLive, {Base, 100});
  Launch Overtaken = {&Stream};
  Overtaken.Meanwhile = [&] {
    Tested->ordered(OrderEvent::StreamDestroyed, &Stream);
  };
  launch(Overtaken);
  tell(PoolEvent::MarkedDead, {Base, 100});
  Gpu->run(&Stream);
  launchIn(&Other);
  EXPECT_FALSE(allows(Base));
}

TEST_F(PoolsTest, ARunningKernelMayBeHandedANewBlock) {
  makePool();
  launchIn(&Stream);
  EXPECT_FALSE(allows(Base + 64));
  tell(PoolEvent::MarkedLive, {Base + 64, 8});
  EXPECT_TRUE(allows(Base + 64));
}

/// Each kernel may use whatever was live at its launch, however late it runs.
/// Once all have ended, the next sees the blocks exactly.
TEST_F(PoolsTest, RandomHistoriesGiveNoFalseAlarmAndSettleExactly) {
  makePool();
  constexpr uint64_t Used = 600;
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<bool> IsLive(Used);
  for (int Step = 0; Step < 3000 && !HasFailure(); ++Step) {
    void *Queue = Random() % 4 ? &Stream : &Other;
    const unsigned Choice = Random() % 32;
    if (Choice < 18) {
      const uint64_t Begin = Random() % Used;
      const uint64_t Size = std::min<uint64_t>(Random() % 90, Used - Begin);
      if (Choice % 2)
        tell(PoolEvent::MarkedLive, {Base + Begin, Size});
      else
        tell(PoolEvent::MarkedDead, {Base + Begin, Size});
      for (uint64_t At = Begin; At < Begin + Size; ++At)
        IsLive[At] = Choice % 2;
    } else if (Choice < 28) {
      launchIn(Queue, [this, IsLive, Step] {
        for (uint64_t At = 0; At < Used; ++At)
          ASSERT_TRUE(!IsLive[At] || allows(Base + At)) << Step << ' ' << At;
      });
    } else if (Choice < 31) {
      Gpu->run(Queue);
    } else {
      Gpu->run(&Stream);
      Gpu->run(&Other);
      launchIn(Queue);
      for (uint64_t At = 0; At < Used; ++At)
        ASSERT_EQ(allows(Base + At), IsLive[At]) << Step << ' ' << At;
    }
  }
}

TEST_F(PoolsTest, DeviceMemoryDoesNotGrowWithReuse) {
  makePool();
  auto Churn = [&] {
    for (uint64_t Round = 0; Round < 5000; ++Round) {
      const ByteRange Block = {Base + Round % 7, 30 + Round % 5};
      tell(PoolEvent::MarkedLive, Block);
      launchIn(&Stream);
      tell(PoolEvent::MarkedDead, Block);
      if (Round % 8 == 0)
        Gpu->run(&Stream);
    }
    return Gpu->Memory.size();
  };
  const size_t Allocations = Churn();
  EXPECT_EQ(Churn(), Allocations);
}

TEST_F(PoolsTest, APoolEndsWithItsMemory) {
  makePool();
  launchIn(&Stream);
  // Freed unseen, and handed out again.
  allocate(Base, 100);
  launchIn(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base + 1), live(Base, 100));
}

TEST_F(PoolsTest, ANewContextSeesTheBlocks) {
  makePool();
  tell(PoolEvent::MarkedLive, {Base + 8, 8});
  Gpu = openContext(1);
  launchIn(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base + 8), live(Base + 8, 8));
  EXPECT_FALSE(allows(Base + 16));
}

TEST_F(PoolsTest, MappingsJoinAndPart) {
  constexpr uint64_t Page = 2 * MB;
  tell(PoolEvent::Reserved, {Base, 4 * Page});
  for (const uint64_t Index : {0, 2, 1})
    tell(PoolEvent::Mapped, {Base + Index * Page, Page});
  launchIn(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 3 * Page));
  EXPECT_FALSE(allows(Base + 3 * Page));
  EXPECT_TRUE(permitsSet(linearSpan(Base + 1, 3 * Page - 1)));

  tell(PoolEvent::Unmapped, {Base + Page, Page});
  launchIn(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, Page));
  EXPECT_EQ(Gpu->boundsAt(Base + Page), freed(Base + Page, Page));
  EXPECT_EQ(Gpu->boundsAt(Base + 2 * Page), live(Base + 2 * Page, Page));
  // Rows may step over a hole.
  EXPECT_TRUE(permitsSet(boxSpan({Base, 2 * Page, 2}, {}, {8, 2, 1})));
  EXPECT_FALSE(permitsSet(linearSpan(Base, Page + 1)));
  EXPECT_NE(takeOutput().find("0 bytes after the 2097152-byte mapping"),
            std::string::npos);

  tell(PoolEvent::Unreserving, {Base, 4 * Page});
  EXPECT_EQ(Gpu->boundsAt(Base + Page), Unknown);
}

TEST_F(PoolsTest, MappingsJoinAcrossReservations) {
  for (const uint64_t Begin : {Base, Base + 2 * MB}) {
    tell(PoolEvent::Reserved, {Begin, 2 * MB});
    tell(PoolEvent::Mapped, {Begin, 2 * MB});
  }
  launchIn(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 4 * MB));
}

} // namespace
} // namespace cudasan
