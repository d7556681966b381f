// Tests the reports of launches whose error the program never read.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <thread>

using namespace testing;

namespace cudasan {
namespace {

TEST(BrokenLimit, NamesTheOneThatALaunchBreaks) {
  auto Why = [Limits = FakeGpu().Limits](abi::Dim3 Grid, abi::Dim3 Block,
                                         size_t Shared = 0,
                                         bool IsCooperative = false) {
    return brokenLimit(
        {nullptr, Grid, Block, Shared, nullptr, nullptr, IsCooperative},
        Limits);
  };
  constexpr abi::Dim3 One = {1, 1, 1};
  EXPECT_EQ(Why({INT32_MAX, 65535, 65535}, {8, 1, 64}, 48 << 10), "");
  EXPECT_EQ(Why({132, 2, 1}, One, 0, true), "");

  EXPECT_EQ(Why(One, {33, 32, 1}),
            "a block has 1056 threads, and the device allows 1024");
  EXPECT_EQ(Why(One, {1, 1, 65}),
            "the block has 65 threads in z, and the device allows 1 to 64");
  EXPECT_EQ(Why(One, {0, 1, 1}),
            "the block has 0 threads in x, and the device allows 1 to 1024");
  EXPECT_EQ(Why({1, 65536, 1}, One),
            "the grid has 65536 blocks in y, and the device allows 1 to 65535");
  EXPECT_THAT(Why({0, 1, 1}, One), StartsWith("the grid has 0 blocks in x"));
  EXPECT_EQ(Why(One, {513, 1, 1}),
            "a block has 513 threads, and this kernel's launch bounds or its "
            "128 registers allow 512");
  EXPECT_THAT(Why(One, One, (48 << 10) + 1),
              MatchesRegex("a block has 49153 bytes .* allows 49152; "
                           "cudaFuncAttributeMax.* raise that to 232448"));
  EXPECT_EQ(Why({265, 1, 1}, One, 0, true),
            "a cooperative grid has 265 blocks, and the device holds 264 at "
            "once");
}

class Failed : public SessionFixture {
protected:
  Failed() {
    TooLarge.Block = {2048, 1, 1};
    TooLarge.Result = InvalidValue;
  }

  /// As `kernel<<<...>>>()` does.
  void launchAndDrop() {
    EXPECT_EQ(launch(TooLarge).Result, TooLarge.Result);
    Tested->launchResultDropped();
  }
  std::string atExit() {
    EXPECT_EQ(takeOutput(), "");
    const int Status = Tested->exiting(0);
    const std::string Text = takeOutput();
    EXPECT_EQ(Status, !Text.empty());
    return Text;
  }

  Launch TooLarge = {&Stream};
};

TEST_F(Failed, OneThatIsNeverAskedAboutIsReportedAtExit) {
  launchAndDrop();
  launchAndDrop();
  std::thread([&] { launchAndDrop(); }).join();
  EXPECT_THAT(atExit(),
              AllOf(HasSubstr("api-error"), HasSubstr("cudaErrorInvented"),
                    HasSubstr("fill<<<(1,1,1), (2048,1,1)>>>"),
                    HasSubstr("a block has 2048 threads"),
                    HasSubstr("3 times")));
}

TEST_F(Failed, AnErrorThatWasReturnedOrReadIsThePrograms) {
  launch(TooLarge);
  EXPECT_EQ(atExit(), "");
  launchAndDrop();
  Tested->lastErrorRead();
  EXPECT_EQ(atExit(), "");
}

TEST_F(Failed, AnotherThreadCannotReadTheError) {
  launchAndDrop();
  std::thread([&] { Tested->lastErrorRead(); }).join();
  EXPECT_THAT(atExit(), HasSubstr("api-error"));
}

TEST_F(Failed, TheDriverApiHasNoLastError) {
  TooLarge.Api = "cuLaunchKernel";
  launchAndDrop();
  Tested->lastErrorRead();
  EXPECT_THAT(atExit(), HasSubstr("api-error"));
}

TEST_F(Failed, AnErrorThatALaterCallReturnsTooIsNotReported) {
  Gpu->HasFaulted = true;
  launchAndDrop();
  Gpu->HasFaulted = false;
  constexpr Status Unloading = 4, CaptureInvalidated = 901;
  for (const Status Error : {Unloading, CaptureInvalidated}) {
    TooLarge.Result = Error;
    launchAndDrop();
  }
  EXPECT_EQ(atExit(), "");
}

TEST_F(Failed, AKernelThatCannotBeLoadedIsNamedByItsStub) {
  Tested->stubRegistered(&Other, "_Z6absentv");
  TooLarge.Kernel = &Other;
  launchAndDrop();
  EXPECT_THAT(atExit(),
              AllOf(HasSubstr("absent<<<"), HasSubstr("could not be loaded")));
}

TEST_F(Failed, OnlyAProcessThatIsEndingCanNoLongerAsk) {
  launchAndDrop();
  Tested->interrupted(/*IsEnding=*/false);
  EXPECT_EQ(takeOutput(), "");
  Tested->interrupted(/*IsEnding=*/true);
  EXPECT_THAT(takeOutput(), HasSubstr("api-error"));
}

} // namespace
} // namespace cudasan
