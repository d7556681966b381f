// Tests what the session does as a process, or its child, ends.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <future>

using namespace testing;

namespace cudasan {
namespace {

using Exit = SessionFixture;
using ExitDeathTest = SessionFixture;

TEST_F(Exit, ByAnotherThreadDuringALaunchFreesNothing) {
  Gpu->Kernel.UsesPointer = true;
  allocate(Base, 16);
  launchIn(&Stream, Base);
  Gpu->OnAllocationId = [&] { Gpu->destroy(); };
  launchIn(&Stream, Base);
  EXPECT_THAT(takeOutput(), IsEmpty());
}

TEST_F(Exit, AReportReplacesOnlyASuccessfulStatus) {
  start("exitcode=42");
  allocate(Base, 16);
  launch();
  EXPECT_EQ(Tested->exiting(0), 0);
  Gpu->OnSynchronize = [&] { overflow(*Gpu, Base); };
  EXPECT_EQ(Tested->exitingAbruptly(0), 42);
  EXPECT_THAT(takeOutput(), HasSubstr("out-of-bounds"));
  EXPECT_EQ(Tested->exiting(256), 42);
  EXPECT_EQ(Tested->exiting(3), 3);
}

TEST_F(Exit, LeaksAreReportedOnRequestUnlessThereWasAnError) {
  start("detect_leaks=1");
  allocate(Base, 16);
  allocate(Base + 512, 8);
  deallocate(Base);
  EXPECT_EQ(Tested->exiting(0), 1);
  EXPECT_THAT(takeOutput(), HasSubstr("leak of 8 bytes in 1 allocation by"));
  Tested->exiting(0);
}

TEST_F(Exit, LeaksAreSummedByStackTheLargestFirst) {
  start("detect_leaks=1");
  allocate(Base, 10);
  allocate(Base + 512, 20);
  allocate(Base + 1024, 400);
  deallocate(Base + 1024);
  allocateIn(&Stream, Base + MB, 31);
  Tested->exiting(0);
  EXPECT_THAT(takeOutput(), ContainsRegex("leak of 31 bytes in 1 allocation .*"
                                          "leak of 30 bytes in 2 allocations"));
}

TEST_F(Exit, AFreeAfterCudaHasShutDownHidesNoLeak) {
  start("detect_leaks=1");
  allocate(Base, 16);
  allocate(Base + 512, 8);
  Tested->cudaShuttingDown();
  Gpu->IsAlive = Gpu->CanWait = false;
  deallocate(Base);
  EXPECT_EQ(Tested->exiting(0), 1);
  EXPECT_THAT(takeOutput(), HasSubstr("leak of 8 bytes in 1 allocation by"));
}

TEST_F(Exit, StatisticsIncludeTheDevicesCounts) {
  start("print_stats=1");
  launch();
  Gpu->state().UnknownChecks = 9;
  Tested->awaitKernels();
  EXPECT_EQ(Tested->exiting(0), 0);
  EXPECT_THAT(
      takeOutput(),
      HasSubstr(
          "fill(int*): 3 checked, 2 proven safe, 0 unchecked\n  9 checks met"));
}

TEST_F(Exit, AnEndlessKernelIsLeftWithAWarning) {
  start("exit_wait_seconds=1");
  launch();
  std::promise<void> Ended;
  Gpu->OnSynchronize = [End = Ended.get_future().share()] { End.wait(); };
  Tested->awaitKernels();
  Ended.set_value();
  EXPECT_THAT(takeOutput(),
              HasSubstr("still running after exit_wait_seconds=1"));
}

TEST_F(Exit, NoTimeToWaitStartsNoWait) {
  start("exit_wait_seconds=0");
  launch();
  Tested->awaitKernels();
  usleep(50'000);
  EXPECT_EQ(Gpu->Synchronizations, 0);
}

TEST_F(Exit, AForkedChildLeavesItsParentsStateAlone) {
  start("detect_leaks=1:print_stats=1");
  allocate(Base, 256 * MB);
  deallocate(Base);
  allocate(Base - 512, 16);
  launch();
  deallocate(8);
  EXPECT_THAT(takeOutput(), HasSubstr("invalid-free"));
  overflow(*Gpu, Base - 512);

  Tested->beforeFork();
  Tested->afterFork(/*IsChild=*/true);
  Gpu->IsAlive = false;
  // So the wrappers pass every call straight on.
  EXPECT_EQ(Tested->callUnderWay(), nullptr);
  Tested->cudaShuttingDown();
  EXPECT_EQ(Gpu->Reserved.size(), 1U);
  EXPECT_EQ(Tested->exiting(0), 0);
}

// Like a vfork, a death test's fork runs none of the runtime's handlers.
TEST_F(ExitDeathTest, AChildThatRanNoForkHandlersKeepsItsStatus) {
  deallocate(8);
  EXPECT_THAT(takeOutput(), HasSubstr("invalid-free"));
  EXPECT_EXIT(_exit(Tested->exitingAbruptly(0)), ExitedWithCode(0), "");
}

} // namespace
} // namespace cudasan
