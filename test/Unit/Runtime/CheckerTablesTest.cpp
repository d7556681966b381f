// Tests how the race shadow shares the device with the program's memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

class RaceShadow : public SessionFixture {
protected:
  RaceShadow() {
    LinkedCode Code = wholeProcess();
    Code.ChecksRaces = true;
    start("race_shadow_mb=12", Code);
    Gpu->Variables[abi::CheckersName];
    Gpu->Variables[abi::RacesName];
  }

  uint64_t shadowBytes() const {
    const abi::CheckerState &Seen = Gpu->checkers();
    return Seen.OfGlobal.Bits
               ? (Seen.OfGlobal.cells() + Seen.OfShared.cells()) *
                     abi::RaceBytesPerIndex
               : 0;
  }
  /// Takes \p Bytes of the memory that the runtime's tables come from too.
  bool take(uint64_t Bytes) {
    if (!allocateIf([&](size_t Size) { return Size <= Gpu->Room; }, Base,
                    {Bytes}))
      return false;
    Gpu->Room -= Bytes;
    return true;
  }
};

TEST_F(RaceShadow, IsNotPromisedToTheProgramBeforeItIsMade) {
  allocate(Base, 16);
  const size_t Promised = queryMemory(Gpu->Room);
  launch();
  EXPECT_THAT(shadowBytes(), AllOf(Gt(6 * MB), Le(12 * MB)));
  EXPECT_THAT(queryMemory(Gpu->Room),
              AllOf(Ge(Promised), Lt(Promised + abi::PageSize)));
}

TEST_F(RaceShadow, GivesWayToAnAllocationAndTakesWhatIsLeft) {
  launch();
  const uint64_t Whole = shadowBytes();
  Gpu->Room = 0;
  Gpu->OnRelease = [&](uint64_t) { EXPECT_EQ(shadowBytes(), 0U); };
  EXPECT_TRUE(take(Whole / 2));
  EXPECT_EQ(shadowBytes(), 0U);
  launch();
  EXPECT_EQ(shadowBytes(), Whole / 2);
}

TEST_F(RaceShadow, StaysIfTheQuarantineWasEnough) {
  launch();
  runShort();
  EXPECT_NE(shadowBytes(), 0U);
}

TEST_F(RaceShadow, ItsLackIsToldOnce) {
  launch();
  Gpu->Room = 0;
  EXPECT_TRUE(take(shadowBytes()));
  launch();
  EXPECT_THAT(takeOutput(), HasSubstr("no room for the race shadow"));
  launch();
}

TEST_F(RaceShadow, KeepsToTheSizeThatTheUserHasSet) {
  Gpu->Kernel.Info.Flags = abi::KernelInfo::ChecksGlobalRaces;
  allocate(Base, 64 * MB);
  launchIn(&Stream, Base);
  EXPECT_EQ(shadowBytes(), 12 * MB);
}

} // namespace
} // namespace cudasan
