// Tests the session's answers to the loading, launch and fault of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <future>

using namespace testing;

namespace cudasan {
namespace {

using Kernels = SessionFixture;

TEST_F(Kernels, AFaultIsReportedOnceWithItsLaunch) {
  allocate(Base, 16);
  launch();
  overflow(*Gpu, Base);
  Tested->errorSeen();
  EXPECT_THAT(takeOutput(),
              AllOf(HasSubstr("out-of-bounds WRITE of size 4"),
                    HasSubstr("0 bytes after the 16-byte allocation"),
                    HasSubstr("kernel fill<<<(1,1,1), (5,1,1)>>>")));
  Tested->errorSeen();
}

TEST_F(Kernels, ACapturedLaunchOutlivesAWait) {
  allocate(Base, 16);
  Gpu->Capture = &Other;
  launch();
  synchronize();
  overflow(*Gpu, Base);
  Tested->errorSeen();
  EXPECT_THAT(takeOutput(), HasSubstr("launched at"));
}

TEST_F(Kernels, AFaultThatFailsAFreeKeepsItsAllocation) {
  allocate(Base, 16);
  launch();
  Gpu->OnWait = [&] { overflow(*Gpu, Base); };
  Gpu->CanWait = false;
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  EXPECT_THAT(takeOutput(), HasSubstr("allocated by cudaMalloc"));
}

TEST_F(Kernels, OneThatMayBeLaunchedUnseenSeesLaterChanges) {
  start("", LinkedCode());
  loadKernel(/*IsExposed=*/true);
  allocate(Base, 16);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  deallocate(Base);
  EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
}

TEST_F(Kernels, AStubAndItsFunctionAreOneKernel) {
  launch();
  launch();
  launch({&Stream, 0, nullptr, &Gpu->Kernel});
  EXPECT_EQ(Gpu->FunctionsLoaded, 1);
}

TEST_F(Kernels, AHandleIsLookedUpAgainOnceItMayBeAnothers) {
  launch();
  Tested->codeUnloaded(nullptr);
  launch();
  EXPECT_EQ(Gpu->FunctionsLoaded, 2);
  Tested->stubRegistered(&Stub, "_Z4fillPi");
  launch();
  EXPECT_EQ(Gpu->FunctionsLoaded, 3);
  reset(*Gpu);
  Gpu = openContext(0);
  allocate(Base, 16);
  launch();
  EXPECT_TRUE(isLaunchLogged(Base));
}

TEST_F(Kernels, CodeMayBeUnloadedWhileAKernelLoads) {
  allocate(Base, 16);
  Gpu->OnLoadFunction = [&] { Tested->codeUnloaded(nullptr); };
  launch();
  EXPECT_TRUE(isLaunchLogged(Base));
}

TEST_F(Kernels, AContextMayEndWhileItsKernelLoads) {
  Gpu->OnLoadFunction = [&] { reset(*Gpu); };
  EXPECT_EQ(launch().Result, Success);
  EXPECT_EQ(Gpu->Module.State, 0U);
}

// Loading the driver waits for any library that is running its constructors.
TEST_F(Kernels, ALibraryCanRegisterWhileTheDriverLoads) {
  std::future<void> Library;
  Devices->OnLoad = [&] {
    Library = std::async(std::launch::async,
                         [&] { Tested->stubRegistered(&Stub, "_Z4fillPi"); });
    EXPECT_EQ(Library.wait_for(std::chrono::seconds(10)),
              std::future_status::ready);
  };
  EXPECT_NE(Tested->callUnderWay(), nullptr);
  EXPECT_TRUE(Library.valid());
}

TEST_F(Kernels, AFilterThatNoFileMatchedWarnsOnce) {
  const abi::FilterRecord Records[] = {
      {"-a", 1}, {"-b", 0}, {"-a", 0}, {"-b", 0}, {"-c", 0}};
  LinkedCode Executable = {Records, Records + 4};
  Executable.IsExecutable = true;
  Tested->codeLinked(Executable);
  EXPECT_THAT(takeOutput(),
              MatchesRegex("==[0-9]+==WARNING: CudaSanitizer: -b matches no "
                           "kernel of this program\n"));
  Tested->codeLinked({Records, Records + 5});
  launch();
  EXPECT_THAT(takeOutput(),
              AllOf(HasSubstr("-c matches"), Not(HasSubstr("-b"))));
  Tested->exiting(0);
}

TEST_F(Kernels, ALaunchThatCudaRejectsIsNotLogged) {
  allocate(Base, 16);
  Launch Rejected = {&Stream};
  Rejected.Result = InvalidValue;
  EXPECT_EQ(launch(Rejected).Result, InvalidValue);
  EXPECT_FALSE(isLaunchLogged(Base));
}

TEST_F(Kernels, AWaitRetiresOnlyALaunchThatWasQueuedBeforeItBegan) {
  for (void *Awaited :
       {static_cast<void *>(&Stream), static_cast<void *>(nullptr)}) {
    auto IsLoggedAfter = [&](const std::function<void()> &Calls) {
      start("");
      allocate(Base, 16);
      Calls();
      return isLaunchLogged(Base);
    };
    EXPECT_FALSE(IsLoggedAfter([&] {
      launch();
      synchronize(Awaited);
    }));
    EXPECT_TRUE(
        IsLoggedAfter([&] { synchronize(Awaited, [&] { launch(); }); }));
    Launch Slow = {&Stream};
    Slow.Meanwhile = [&] { synchronize(Awaited); };
    EXPECT_TRUE(IsLoggedAfter([&] { launch(Slow); }));

    // The wait begins during the launch, and ends after it.
    Stall InWait;
    std::future<void> Wait;
    Slow.Meanwhile = [&] {
      Wait = std::async(std::launch::async,
                        [&] { synchronize(Awaited, [&] { InWait.pass(); }); });
      EXPECT_TRUE(InWait.awaitThread());
    };
    EXPECT_TRUE(IsLoggedAfter([&] {
      launch(Slow);
      InWait.open();
      Wait.get();
    }));
  }
}

TEST_F(Kernels, IfNoneThatRanWasCheckedTheUserIsTold) {
  Gpu->Kernel.IsChecked = false;
  launch();
  EXPECT_EQ(Tested->exiting(0), 0);
  EXPECT_THAT(takeOutput(), HasSubstr("none was checked: fill and"));
}

using KernelsDeathTest = SessionFixture;

TEST_F(KernelsDeathTest, AModuleOfAnotherBuildEndsTheProcessBeforeItRuns) {
  start("log_path=stderr:exitcode=0");
  Gpu->Variables = {{abi::VersionPrefix + std::string("0123"), ""}};
  Launch Stale = {&Stream};
  Stale.Meanwhile = abort;
  EXPECT_EXIT(launch(Stale), ExitedWithCode(1),
              "fill.* was compiled by another build of cudasan");
}

} // namespace
} // namespace cudasan
