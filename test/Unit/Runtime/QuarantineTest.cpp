// Tests which freed blocks are held back.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <future>
#include <thread>

using namespace testing;

namespace cudasan {
namespace {

TEST(QuarantineTier, EvictsTheOldestInABatchOncePastTheLimit) {
  Tier<int> Held;
  for (int Block = 0; Block < 32; ++Block)
    Held.add(Block, 1);
  EXPECT_THAT(Held.shrinkTo(32), IsEmpty());
  Held.add(32, 1);
  EXPECT_THAT(Held.shrinkTo(32), ElementsAre(0, 1, 2));
}

TEST(QuarantineTier, KeepsANewBlockThatFillsIt) {
  Tier<int> Held;
  Held.add(1, 1);
  Held.add(2, 32);
  EXPECT_THAT(Held.shrinkTo(32), ElementsAre(1));
  EXPECT_THAT(Held.shrinkTo(31), ElementsAre(2));
  EXPECT_THAT(Held.shrinkTo(0), IsEmpty());
}

using Quarantined = SessionFixture;

TEST_F(Quarantined, AnEvictedBlockLeavesTheShadowBeforeItIsReleased) {
  start("quarantine_size_mb=1");
  Gpu->OnRelease = [&](uint64_t At) { EXPECT_EQ(Gpu->boundsAt(At), Unknown); };
  for (const uint64_t Begin : {Base, Base + MB}) {
    allocate(Begin, MB / 2);
    launch();
    deallocate(Begin);
  }
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  runShort();
  EXPECT_THAT(Gpu->Released, ElementsAre(Base, Base + MB));
}

TEST_F(Quarantined, LargeBlocksKeepOnlyTheirAddresses) {
  start("memory_budget_mb=1024");
  auto Block = [](uint64_t Number) { return Base + Number * 512 * MB; };
  for (uint64_t Number = 0; Number < 65; ++Number) {
    allocate(Block(Number), 256 * MB);
    deallocate(Block(Number));
  }
  launch();
  EXPECT_EQ(Gpu->Released.size(), 65U);
  EXPECT_EQ(Gpu->boundsAt(Block(64) + MB), freed(Block(64), 256 * MB));
  EXPECT_THAT(Gpu->Reserved, Contains(Pair(Block(64), 258 * MB)));
  EXPECT_EQ(Gpu->boundsAt(Block(0)), Unknown);
  EXPECT_THAT(Gpu->Reserved, Not(Contains(Key(Block(0)))));
}

TEST_F(Quarantined, ALargeBlockThatCannotBeReservedIsForgotten) {
  Gpu->CanReserve = false;
  allocate(Base, 256 * MB);
  deallocate(Base);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Quarantined, NoQuarantineHoldsNothing) {
  start("quarantine_size_mb=0");
  allocate(Base, 16);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Done);
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  EXPECT_THAT(Gpu->Reserved, IsEmpty());
}

TEST_F(Quarantined, AShortageWaitsForAnotherThreadsRelease) {
  allocate(Base, 16);
  deallocate(Base);
  std::future<void> Second;
  Gpu->OnRelease = [&](uint64_t) {
    Second = std::async(std::launch::async, [&] { runShort(); });
    EXPECT_EQ(Second.wait_for(std::chrono::milliseconds(50)),
              std::future_status::timeout);
  };
  runShort();
  EXPECT_TRUE(Second.valid());
}

TEST_F(Quarantined, ThreadsReleaseEachBlockOnce) {
  start("quarantine_size_mb=1");
  constexpr uint64_t Threads = 4, Blocks = 200, Step = MB / 16;
  auto Churn = [&](uint64_t First) {
    for (uint64_t At = First; At < First + Blocks * Step; At += Step) {
      allocate(At, Step / 2);
      launch();
      EXPECT_EQ(deallocate(At), FreeOutcome::Done);
      if (At % (64 * Step) == 0)
        runShort();
    }
  };
  std::vector<std::thread> Running(Threads);
  for (uint64_t I = 0; I < Threads; ++I)
    Running[I] = std::thread(Churn, Base + I * Blocks * Step);
  for (std::thread &Thread : Running)
    Thread.join();
  runShort();
  EXPECT_EQ(Gpu->Released.size(), Threads * Blocks);
  EXPECT_EQ(std::set(Gpu->Released.begin(), Gpu->Released.end()).size(),
            Threads * Blocks);
}

TEST_F(Quarantined, ABlockThatAPoolHasBackIsOnlyRemembered) {
  start("quarantine_size_mb=0");
  auto UseAfter = [&](size_t LaterFrees) {
    for (size_t I = 0; I <= LaterFrees; ++I) {
      allocateIn(&Stream, Base + I * 512, 16);
      EXPECT_EQ(freeIn(&Stream, Base + I * 512), FreeOutcome::Forward);
    }
    synchronize();
    launchIn(&Stream, Base);
    EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
    return takeOutput();
  };
  Gpu->Kernel.UsesPointer = true;
  EXPECT_EQ(UseAfter(Quarantine::MostRemembered), "");
  EXPECT_THAT(
      UseAfter(Quarantine::MostRemembered - 1),
      AllOf(HasSubstr("use-after-free"), HasSubstr("freed by cudaFreeAsync")));
}

TEST_F(Quarantined, AStreamOrderedFreeEvictsNoBlockWhoseReleaseWouldWait) {
  start("quarantine_size_mb=1");
  allocate(Base, MB / 2);
  deallocate(Base);
  for (const uint64_t Begin : {Base + MB, Base + 2 * MB}) {
    allocateIn(&Stream, Begin, MB / 2);
    EXPECT_EQ(freeIn(&Stream, Begin), FreeOutcome::Done);
    synchronize(&Stream);
  }
  EXPECT_THAT(Gpu->Released, ElementsAre(Base + MB));
}

TEST_F(Quarantined, AnAllocationGetsItsMemoryBeforeItGoesWithoutPadding) {
  allocate(Base, 16);
  deallocate(Base);
  EXPECT_EQ(allocateIf([&](size_t) { return !Gpu->Released.empty(); },
                       Base + MB, {512}),
            1024U);
}

TEST_F(Quarantined, AShortageWaitsForTheFreesThatStreamsHaveYetToReach) {
  allocateIn(&Stream, Base, 16);
  freeIn(&Stream, Base);
  queryMemory(MB);
  EXPECT_THAT(Gpu->Released, IsEmpty());
  runShort();
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
}

} // namespace
} // namespace cudasan
