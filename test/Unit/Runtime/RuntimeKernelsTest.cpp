// Tests the runtime's answers to the registration, launch and fault of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeFixture.h"

#include <future>
#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

using Kernels = RuntimeFixture;

TEST_F(Kernels, AFaultIsReportedOnceWithItsLaunch) {
  allocate(Base, 16);
  const uint64_t Earlier = Tested->latestLaunch();
  launch();
  Tested->launchesCompleted(Earlier, std::nullopt);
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
  Gpu->IsCapturing = true;
  launch();
  Tested->launchesCompleted(Tested->latestLaunch(), std::nullopt);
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

TEST_F(Kernels, RecursionRaisesEachStackLimitOnce) {
  Gpu->Kernel.Flags = abi::KernelInfo::Recurses;
  launch();
  launch();
  EXPECT_EQ(Gpu->StackLimit, 8 * 1024U + 8240);
  Gpu->StackLimit = 16384;
  launch();
  EXPECT_EQ(Gpu->StackLimit, 8 * 16384U + 8240);
}

TEST_F(Kernels, OneLaunchedByItsHandleSeesLaterChanges) {
  Tested->kernelExposed(&Stub, &Module, HandleScope::Context, findAny);
  allocate(Base, 16);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  deallocate(Base);
  EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
}

TEST_F(Kernels, ASharedStubLastsUntilItsLastModuleGoes) {
  char Library = 0;
  Tested->kernelRegistered(&Library, &Stub, "_Z4fillPi");
  Tested->moduleUnregistered(&Library);
  launch();
  EXPECT_EQ(Tested->latestLaunch(), 1U);
  Tested->moduleUnregistered(&Module);
  launch();
  EXPECT_EQ(Tested->latestLaunch(), 1U);
}

TEST_F(Kernels, AModuleMayGoWhileItsKernelLoads) {
  static std::function<void()> WhileLoading;
  WhileLoading = [&] { Tested->moduleUnregistered(&Module); };
  launch([](const void *Loaded) {
    WhileLoading();
    return findAny(Loaded);
  });
  EXPECT_EQ(Tested->latestLaunch(), 0U);
}

// Loading the driver waits for any library that is running its constructors.
TEST_F(Kernels, ALibraryCanRegisterWhileTheDriverLoads) {
  std::vector<std::future<void>> Libraries;
  Devices->OnLoad = [&] {
    Libraries.push_back(std::async(std::launch::async, [&] {
      Tested->kernelRegistered(&Module, &Stub, "_Z4fillPi");
    }));
    EXPECT_EQ(Libraries.back().wait_for(std::chrono::seconds(10)),
              std::future_status::ready);
  };
  allocate(Base, 16);
  launch();
  Tested->kernelExposed(&Stub, &Module, HandleScope::Context, findAny);
  Tested->launchesCompleted(0, std::nullopt);
  EXPECT_EQ(Libraries.size(), 4U);
}

TEST_F(Kernels, AFilterThatNoFileMatchedWarnsOnce) {
  const abi::FilterRecord Records[] = {
      {"-a", 1}, {"-b", 0}, {"-a", 0}, {"-b", 0}, {"-c", 0}};
  Tested->filtersLinked(Records, Records + 4);
  Tested->programStarted();
  EXPECT_THAT(takeOutput(),
              MatchesRegex("==[0-9]+==WARNING: CudaSanitizer: -b matches no "
                           "kernel of this program\n"));
  Tested->filtersLinked(Records, Records + 5);
  launch();
  EXPECT_THAT(takeOutput(),
              AllOf(HasSubstr("-c matches"), Not(HasSubstr("-b"))));
  Tested->exiting(0);
}

} // namespace
} // namespace cudasan
