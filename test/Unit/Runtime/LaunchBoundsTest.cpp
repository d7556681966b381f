// Tests which launches go to a bounded entry, and with which bounds.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

constexpr auto Whole = abi::EntryKind::Whole,
               Interior = abi::EntryKind::Interior;

class Bounded : public SessionFixture {
protected:
  Bounded() { restart(""); }
  void restart(const std::string &Options, LinkedCode Code = wholeProcess()) {
    start(Options, Code);
    Gpu->Kernel.Entries = {Whole, Interior};
    Gpu->Kernel.UsesPointer = true;
    allocate(Base, 100);
    loadKernel();
  }

  static auto ran(abi::EntryKind Entry, Ends Given) {
    return FieldsAre(Success, Optional(Entry), Given);
  }
  static auto ranItself() { return FieldsAre(Success, std::nullopt, _); }
};

TEST_F(Bounded, OnlyTheStartOfAPaddedBlockIsWhole) {
  EXPECT_THAT(launchIn(&Stream, Base), ran(Whole, live(Base, 100)));
  EXPECT_THAT(launchIn(&Stream, 0), ran(Whole, {}));
  EXPECT_THAT(launchIn(&Stream, Base + 4), ran(Interior, live(Base, 100)));
  allocateIf([](size_t Size) { return Size == 512; }, Base + MB, {512});
  EXPECT_THAT(launchIn(&Stream, Base + MB),
              ran(Interior, live(Base + MB, 512)));
}

TEST_F(Bounded, APointerIntoNothingGetsTheNextBlocksBounds) {
  EXPECT_THAT(launchIn(&Stream, Base - 4), ran(Interior, live(Base, 100)));
  EXPECT_THAT(launchIn(&Stream, Base + MB), ran(Interior, {}));
}

TEST_F(Bounded, AStartThatABiasedPointerLandsOnIsNotWhole) {
  Tested->pointerSteppedBack(Base);
  EXPECT_THAT(launchIn(&Stream, Base), ran(Interior, live(Base, 100)));
  EXPECT_TRUE(Gpu->state().MayBeBiased[abi::biasSlot(Base)]);
}

TEST_F(Bounded, BoundsThatAreDeadOrMayChangeAreLeftToTheShadow) {
  Gpu->Capture = &Other;
  EXPECT_THAT(launchIn(&Stream, Base), ranItself());
  Gpu->Capture = nullptr;
  Tested->poolChanged({"mark", nullptr},
                      {PoolEvent::MarkedDead, {Base + 8, 8}});
  EXPECT_THAT(launchIn(&Stream, Base), ranItself());
  deallocate(Base);
  EXPECT_THAT(launchIn(&Stream, Base), ranItself());
}

TEST_F(Bounded, StreamOrderedMemoryHasThemOnlyWhereTheHostJudgesItsOrder) {
  allocateIn(&Stream, Base + MB, 8);
  EXPECT_THAT(launchIn(&Stream, Base + MB), ran(Whole, live(Base + MB, 8)));
  Tested->ordered(OrderEvent::Gate, &Stream);
  EXPECT_THAT(launchIn(&Stream, Base + MB), ranItself());
  restart("check_stream_order=0");
  allocateIn(&Stream, Base + MB, 8);
  EXPECT_THAT(launchIn(&Stream, Base + MB), ranItself());
}

TEST_F(Bounded, APoolsBlockIsGivenWhileItIsLive) {
  auto Mark = [&](PoolEvent::Kind What, ByteRange Bytes) {
    Tested->poolChanged({"mark", nullptr}, {What, Bytes});
  };
  Mark(PoolEvent::MarkedDead, {Base, 100});
  Mark(PoolEvent::MarkedLive, {Base + 16, 8});
  EXPECT_THAT(launchIn(&Stream, Base + 20), ran(Interior, live(Base + 16, 8)));
  EXPECT_THAT(launchIn(&Stream, Base + 24), ranItself());
  Mark(PoolEvent::MarkedDead, {Base + 16, 8});
  EXPECT_THAT(launchIn(&Stream, Base + 16), ranItself());
}

TEST_F(Bounded, ASelfContainedEntryLeavesTheShadowToKernelsThatReadIt) {
  start("");
  Gpu->Kernel.Entries = {Whole};
  Gpu->Kernel.EntryFlags = abi::EntryHeader::IsSelfContained;
  allocate(Base, 100);
  EXPECT_THAT(launchIn(&Stream, Base), ran(Whole, live(Base, 100)));
  EXPECT_NE(Gpu->Module.Faults, 0U);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  EXPECT_THAT(launchIn(&Other, Base + 4), ranItself());
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 100));
  // That kernel is still running.
  allocate(Base + MB, 8);
  EXPECT_THAT(launchIn(&Stream, Base + MB), ran(Whole, live(Base + MB, 8)));
  EXPECT_EQ(Gpu->boundsAt(Base + MB), live(Base + MB, 8));
}

TEST_F(Bounded, AttributesAreCopiedOnlyWhereTheyMayHaveChanged) {
  auto CopiesInTwoLaunches = [&] {
    launchIn(&Stream, Base);
    launchIn(&Stream, Base);
    return Gpu->AttributeCopies.exchange(0);
  };
  EXPECT_EQ(CopiesInTwoLaunches(), 0);
  for (int Round = 0; Round < 2; ++Round) {
    Tested->attributeWasSet();
    EXPECT_EQ(CopiesInTwoLaunches(), 1);
  }
  Launch Refused = {&Stream, Base};
  Refused.BoundedResult = InvalidValue;
  launch(Refused);
  EXPECT_EQ(CopiesInTwoLaunches(), 1);
  restart("", /*The partial view:*/ {});
  EXPECT_EQ(CopiesInTwoLaunches(), 2);
}

TEST_F(Bounded, TheKernelItselfRunsIfAnEntryCannot) {
  Launch Refused = {&Stream, Base};
  Refused.BoundedResult = InvalidValue;
  EXPECT_THAT(launch(Refused), ranItself());
  EXPECT_TRUE(isLaunchLogged(Base));
  Gpu->CanCopyAttributes = false;
  EXPECT_THAT(launchIn(&Stream, Base), ranItself());
  restart("host_bounds=0");
  EXPECT_THAT(launchIn(&Stream, Base), ranItself());
}

} // namespace
} // namespace cudasan
