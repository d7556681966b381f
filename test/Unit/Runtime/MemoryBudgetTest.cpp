// Tests how much memory the runtime takes, and what the program is told.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

TEST(MemoryBudget, IsAHundredthOfALargeDevice) {
  EXPECT_EQ(MemoryBudget::defaultFor(4096 * MB), 128 * MB);
  EXPECT_EQ(MemoryBudget::defaultFor(80 * 1024 * MB), 818 * MB);
}

TEST(MemoryBudget, KnowsHowTheDriverPacksBlocks) {
  EXPECT_EQ(MemoryBudget::footprint({Base, 480}), 512U);
  EXPECT_EQ(MemoryBudget::footprint({Base, 481}), 1024U);
  EXPECT_EQ(MemoryBudget::footprint({Base, MB / 2}), 2 * MB / 3);
  EXPECT_EQ(MemoryBudget::footprint({Base, MB}), 2 * MB);
  Allocation Large = {Base, 2 * MB};
  EXPECT_EQ(MemoryBudget::footprint(Large), 4 * MB);
  Large.From = Source::Pool;
  EXPECT_EQ(MemoryBudget::footprint(Large), 2 * MB + 512);
}

TEST(MemoryBudget, AllowsTheFirstTablesWhateverTheyCost) {
  MemoryBudget Tiny(MB);
  EXPECT_TRUE(Tiny.allowsTables(2 * MB));
  Tiny.addTables(2 * MB);
  EXPECT_FALSE(Tiny.allowsTables(1));
  EXPECT_EQ(Tiny.unspent(), 0U);
}

class Budgeted : public SessionFixture {
protected:
  Budgeted() { start("memory_budget_mb=8"); }

  /// The padding of such a block takes another page.
  bool isPadded(uint64_t Number, MemoryKind Kind = MemoryKind::Device) {
    return allocate(Base + Number * 4 * MB, 2 * MB, Kind) > 2 * MB;
  }
};

TEST_F(Budgeted, PaddingThatCostsMemoryTakesAtMostHalf) {
  EXPECT_TRUE(isPadded(0));
  EXPECT_TRUE(isPadded(1));
  EXPECT_FALSE(isPadded(2));
  EXPECT_EQ(allocate(Base - 4 * MB, 3 * MB), 3 * MB + 512);
  EXPECT_TRUE(isPadded(3, MemoryKind::Pinned));
  deallocate(Base);
  EXPECT_TRUE(isPadded(4));
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base + 8 * MB), live(Base + 8 * MB, 2 * MB));
}

TEST_F(Budgeted, AGraphsMemoryIsAlwaysPadded) {
  start("memory_budget_mb=1");
  EXPECT_EQ(allocateIn(&Stream, Base, 512), 512U);
  Gpu->Capture = &Other;
  EXPECT_EQ(allocateIn(&Stream, Base + MB, 512), 1024U);
}

TEST_F(Budgeted, FreeMemoryMovesOnlyWithTheProgramsOwnAllocations) {
  launch();
  const size_t AtFirst = queryMemory(Gpu->Room), Tables = Gpu->Memory.size();
  EXPECT_EQ(AtFirst, Gpu->Room - 6 * MB);
  uint64_t Asked = 0;
  for (uint64_t Number = 0; Number < 4; ++Number, Asked += 2 * MB)
    Gpu->Room -= isPadded(Number) ? 4 * MB : 2 * MB;
  // Each of these pages needs a table.
  for (uint64_t Page = Base + 64 * MB; Page < Base + 144 * MB; Page += 2 * MB)
    for (const uint64_t Begin : {Page, Page + 512}) {
      Gpu->Room -= allocate(Begin, 480);
      Asked += 512;
    }
  launch();
  EXPECT_GT(Gpu->Memory.size(), Tables);
  EXPECT_EQ(queryMemory(Gpu->Room), AtFirst - Asked);
  EXPECT_EQ(queryMemory(0), 0U);
}

TEST_F(Budgeted, AQueryCountsWhatTheQuarantineHeldAsFree) {
  allocate(Base, 16);
  deallocate(Base);
  Tested->queryMemory(nullptr, [&] {
    EXPECT_THAT(Gpu->Released, ElementsAre(Base));
    return Success;
  });
}

TEST_F(Budgeted, TablesBeyondItAreRefusedWithAWarning) {
  start("memory_budget_mb=2");
  for (uint64_t Page = Base; Page < Base + 128 * MB; Page += 2 * MB)
    for (const uint64_t Begin : {Page, Page + 512})
      allocate(Begin, 16);
  launch();
  EXPECT_THAT(takeOutput(), HasSubstr("raise memory_budget_mb"));
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base + 512, 16));
  EXPECT_EQ(Gpu->boundsAt(Base + 126 * MB + 512), Unknown);
}

TEST_F(Budgeted, QueriesDoNotShowThePadding) {
  EXPECT_EQ(Tested->sizeAsAsked({Base, allocate(Base, 100)}), 100U);
  EXPECT_EQ(Tested->sizeAsAsked({Base + MB, 512}), 512U);

  auto Ask = [&](PoolQuery What) {
    uint64_t Bytes = 1024;
    Tested->queryPool(&Pool, What, &Bytes, [] { return Success; });
    return Bytes;
  };
  allocateIn(&Stream, Base + 2 * MB, 10);
  allocateIn(&Stream, Base + 3 * MB, 20);
  freeIn(&Stream, Base + 2 * MB);
  EXPECT_EQ(Ask(PoolQuery::Used), 20U);
  EXPECT_EQ(Ask(PoolQuery::PeakUsed), 30U);
}

} // namespace
} // namespace cudasan
