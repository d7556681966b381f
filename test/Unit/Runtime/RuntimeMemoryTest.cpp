// Tests the runtime's answers to allocations and frees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeFixture.h"

#include <future>
#include <gmock/gmock.h>
#include <thread>

using namespace testing;

namespace cudasan {
namespace {

using Memory = RuntimeFixture;

TEST_F(Memory, AFreedBlockIsHeldBackAfterEarlierKernels) {
  allocate(Base, 16);
  Gpu->OnWait = [&] {
    launch();
    EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  };
  EXPECT_EQ(deallocate(Base), FreeOutcome::Done);
  EXPECT_EQ(Gpu->Waits, 1);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
  EXPECT_THAT(Gpu->Released, IsEmpty());
}

TEST_F(Memory, ASecondFreeIsRefused) {
  allocate(Base, 16);
  deallocate(Base);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Refused);
  EXPECT_THAT(takeOutput(),
              AllOf(HasSubstr("double-free of 0x7f0000000000 by cudaFree"),
                    HasSubstr("freed by cudaFree"),
                    HasSubstr("allocated by cudaMalloc")));
}

TEST_F(Memory, OtherOddFreesAreReportedOnlyIfCudaRejectsThem) {
  allocate(Base, 16, MemoryKind::Pinned);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  EXPECT_EQ(deallocate(Base + 4, FreeFamily::Host), FreeOutcome::Forward);
  EXPECT_EQ(deallocate(Base + MB), FreeOutcome::Forward);
  EXPECT_EQ(takeOutput(), "");
  Tested->freeRejected({"cudaFreeHost", {}}, Base + 4);
  EXPECT_THAT(takeOutput(), AllOf(HasSubstr("invalid-free"),
                                  HasSubstr("4 bytes inside the 16-byte")));
  EXPECT_EQ(deallocate(Base, FreeFamily::Host), FreeOutcome::Done);
}

TEST_F(Memory, WhatCudaFreesLeavesTheShadowFirst) {
  allocate(Base + 512, 16);
  launch();
  Gpu->CanWait = false;
  EXPECT_EQ(deallocate(Base + 512), FreeOutcome::Forward);
  EXPECT_EQ(Gpu->boundsAt(Base + 512), Unknown);
}

TEST_F(Memory, ABlockThatWasReplacedUnseenIsNotHeldBack) {
  allocate(Base, 16);
  launch();
  Gpu->Replaced.insert(Base);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Memory, ANewBlockReplacesThoseFreedUnseen) {
  for (const uint64_t Offset : {0, 512, 4096})
    allocate(Base + Offset, 16);
  launch();
  allocate(Base, 1000);
  Tested->allocatedWithoutPadding({}, Base + 4096, 512, MemoryKind::Device);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base, 1000));
  EXPECT_EQ(Gpu->boundsAt(Base + 4096), live(Base + 4096, 512));
}

TEST_F(Memory, AnEvictedBlockLeavesTheShadowBeforeItIsReleased) {
  start("quarantine_size_mb=1");
  Gpu->OnRelease = [&](uint64_t At) { EXPECT_EQ(Gpu->boundsAt(At), Unknown); };
  for (const uint64_t Begin : {Base, Base + MB}) {
    allocate(Begin, MB / 2);
    launch();
    deallocate(Begin);
  }
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  Tested->memoryRanShort(std::nullopt);
  EXPECT_THAT(Gpu->Released, ElementsAre(Base, Base + MB));
}

TEST_F(Memory, LargeBlocksKeepOnlyTheirAddresses) {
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

TEST_F(Memory, ALargeBlockThatCannotBeReservedIsForgotten) {
  Gpu->CanReserve = false;
  allocate(Base, 256 * MB);
  deallocate(Base);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Memory, NoQuarantineHoldsNothing) {
  start("quarantine_size_mb=0");
  allocate(Base, 16);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Done);
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  EXPECT_THAT(Gpu->Reserved, IsEmpty());
}

TEST_F(Memory, AShortageWaitsForAnotherThreadsRelease) {
  allocate(Base, 16);
  deallocate(Base);
  std::future<void> Second;
  Gpu->OnRelease = [&](uint64_t) {
    Second = std::async(std::launch::async,
                        [&] { Tested->memoryRanShort(std::nullopt); });
    EXPECT_EQ(Second.wait_for(std::chrono::milliseconds(50)),
              std::future_status::timeout);
  };
  Tested->memoryRanShort(std::nullopt);
  EXPECT_TRUE(Second.valid());
}

TEST_F(Memory, ThreadsReleaseEachBlockOnce) {
  start("quarantine_size_mb=1");
  constexpr uint64_t Threads = 4, Blocks = 200, Step = MB / 16;
  auto Churn = [&](uint64_t First) {
    for (uint64_t At = First; At < First + Blocks * Step; At += Step) {
      allocate(At, Step / 2);
      launch();
      EXPECT_EQ(deallocate(At), FreeOutcome::Done);
      if (At % (64 * Step) == 0)
        Tested->memoryRanShort(std::nullopt);
    }
  };
  std::vector<std::thread> Running(Threads);
  for (uint64_t I = 0; I < Threads; ++I)
    Running[I] = std::thread(Churn, Base + I * Blocks * Step);
  for (std::thread &Thread : Running)
    Thread.join();
  Tested->memoryRanShort(std::nullopt);
  EXPECT_EQ(Gpu->Released.size(), Threads * Blocks);
  EXPECT_EQ(std::set(Gpu->Released.begin(), Gpu->Released.end()).size(),
            Threads * Blocks);
}

} // namespace
} // namespace cudasan
