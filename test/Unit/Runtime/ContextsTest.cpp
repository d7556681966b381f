// Tests the session with several devices, and with contexts that come and go.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

using Contexts = SessionFixture;

TEST_F(Contexts, EveryDeviceKnowsEveryAllocation) {
  allocate(Base, 16);
  launch();
  const auto Second = openContext(1);
  allocate(Base + 512, 8);
  launch();
  EXPECT_EQ(Second->boundsAt(Base), live(Base, 16));
  Tested->launchGraph({"cudaGraphLaunch", nullptr}, nullptr, &Stream,
                      [] { return Success; });
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base + 512, 8));

  overflow(*Second, Base);
  Tested->errorSeen();
  EXPECT_THAT(takeOutput(), HasSubstr(", device 1\n"));

  deallocate(Base);
  runShort();
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  EXPECT_EQ(Second->boundsAt(Base), Unknown);
}

TEST_F(Contexts, AFreeWaitsForTheDevicesThatCanReachTheBlock) {
  allocate(Base, 16);
  allocate(Base + 512, 16, MemoryKind::Managed);
  allocate(Base + 1024, 16);
  const auto Second = openContext(1);
  launch();
  deallocate(Base);
  EXPECT_EQ(Second->Waits, 0);
  deallocate(Base + 512);
  EXPECT_EQ(Second->Waits, 1);
  Tested->peerAccessEnabled();
  deallocate(Base + 1024);
  EXPECT_EQ(Second->Waits, 2);
  EXPECT_EQ(Gpu->Waits, 3);
}

// The release would wait for kernels that may be waiting for this thread.
TEST_F(Contexts, AFreeNeverEvictsAnotherDevicesBlock) {
  start("quarantine_size_mb=1");
  allocate(Base, MB / 2);
  deallocate(Base);
  const auto Second = openContext(1);
  for (const uint64_t Begin : {Base + MB, Base + 2 * MB}) {
    allocate(Begin, MB / 2);
    deallocate(Begin);
  }
  EXPECT_THAT(Gpu->Released, IsEmpty());
  EXPECT_THAT(Second->Released, ElementsAre(Base + MB));
}

TEST_F(Contexts, AResetTakesOnlyItsOwnBlocks) {
  allocate(Base, 16);
  allocate(Base + 512, 16);
  allocate(Base + 2 * MB, 256 * MB);
  deallocate(Base + 512);
  deallocate(Base + 2 * MB);
  const auto Second = openContext(1);
  allocate(Base - 512, 16);
  launch();

  reset(*Gpu);
  EXPECT_EQ(Gpu->Synchronizations, 1);
  EXPECT_EQ(Second->Synchronizations, 0);
  for (const uint64_t Gone : {Base, Base + 512, Base + 2 * MB})
    EXPECT_EQ(Second->boundsAt(Gone), Unknown);
  EXPECT_THAT(Gpu->Reserved, ElementsAre(Pair(Base, 2 * MB)));

  const auto Renewed = openContext(0);
  allocate(Base, 64);
  launch();
  runShort();
  EXPECT_EQ(Renewed->boundsAt(Base), live(Base, 64));
  EXPECT_EQ(Renewed->boundsAt(Base - 512), live(Base - 512, 16));
  EXPECT_EQ(Gpu->UsesWhileDead, 0);
}

TEST_F(Contexts, WhatAResetFreedIsDeadUntilTheNextOne) {
  allocate(Base, 16);
  allocate(Base + MB, 2 * MB);
  reset(*Gpu);
  EXPECT_THAT(Gpu->Reserved,
              ElementsAre(Pair(Base, 2 * MB), Pair(Base + 2 * MB, 2 * MB)));

  const auto Renewed = openContext(0);
  launch();
  EXPECT_EQ(Renewed->boundsAt(Base), freed(Base, 16));
  EXPECT_EQ(deallocate(Base + MB), FreeOutcome::Refused);
  EXPECT_THAT(takeOutput(), HasSubstr("freed by cudaDeviceReset"));

  Renewed->CanReserve = false;
  allocate(Base + 8 * MB, 16);
  reset(*Renewed);
  EXPECT_THAT(Gpu->Reserved, IsEmpty());
  const auto Third = openContext(0);
  launch();
  EXPECT_EQ(Third->boundsAt(Base), Unknown);
  EXPECT_EQ(Third->boundsAt(Base + 8 * MB), Unknown);
}

TEST_F(Contexts, OneThatDiedUnseenIsReportedAndNeverUsed) {
  start("print_stats=1");
  allocate(Base, 16);
  launch();
  openContext(1);
  launch();
  overflow(*Gpu, Base);
  Gpu->destroy();
  Tested->awaitKernels();
  allocate(Base + 512, 16);
  EXPECT_EQ(Gpu->UsesWhileDead, 0);
  EXPECT_THAT(takeOutput(), HasSubstr("allocated by cudaMalloc"));
}

TEST_F(Contexts, AResetMayOvertakeAFree) {
  allocate(Base, 16);
  Gpu->OnWait = [&] { reset(*Gpu); };
  EXPECT_EQ(deallocate(Base), FreeOutcome::Done);
  EXPECT_THAT(Gpu->Released, IsEmpty());
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  EXPECT_THAT(takeOutput(), HasSubstr("invalid-free"));
}

TEST_F(Contexts, ADeviceWithNoRoomWarnsOnceAndRunsUnchecked) {
  Gpu->Room = 0;
  allocate(Base, 16);
  EXPECT_THAT(takeOutput(),
              HasSubstr("WARNING: CudaSanitizer: device 0 has no room"));
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Done);
}

TEST_F(Contexts, AStreamOfAnotherContextIsThatContexts) {
  allocate(Base, 16);
  Devices->Owners[&Stream] = Gpu;
  const auto Second = openContext(1);
  allocateIn(&Stream, Base + MB, 16);
  launch({&Stream, 0, nullptr, &Gpu->Kernel});
  synchronize();
  Gpu->run(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base + MB), live(Base + MB, 16));
  EXPECT_TRUE(isLaunchLogged(Base));
}

TEST_F(Contexts, AGreenOneSharesItsPrimarysMemoryAndModules) {
  launch();
  const size_t Tables = Gpu->Memory.size();
  Devices->Green = 100;
  allocateIn(legacyStream(), Base, 16);
  synchronize();
  Devices->Green = 101;
  setIn(legacyStream(), Base);
  launchIn(legacyStream(), Base);
  Gpu->run(legacyStream());
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  EXPECT_EQ(Gpu->FunctionsLoaded, 1);
  // Only the cells are new.
  EXPECT_EQ(Gpu->Memory.size(), Tables + 1);
}

TEST_F(Contexts, AWaitInOneGreenContextSaysNothingOfAnother) {
  auto IsLoggedAfterWait = [&](ContextId WaitingIn, void *Awaited) {
    start("");
    allocate(Base, 16);
    Devices->Green = 100;
    launchIn(legacyStream());
    Devices->Green = WaitingIn;
    synchronize(Awaited);
    return isLaunchLogged(Base);
  };
  EXPECT_FALSE(IsLoggedAfterWait(100, legacyStream()));
  EXPECT_TRUE(IsLoggedAfterWait(101, legacyStream()));
  EXPECT_TRUE(IsLoggedAfterWait(101, nullptr));
  // A wait for the primary context includes its green ones.
  EXPECT_FALSE(IsLoggedAfterWait(0, nullptr));
}

TEST_F(Contexts, AWaitInAGreenContextOpensNoGateOfAnother) {
  Tested->ordered(OrderEvent::Gate, &Other);
  Devices->Green = 100;
  synchronize();
  Devices->Green = 0;
  allocateIn(&Stream, Base, 16);
  setIn(&Other, Base);
  EXPECT_EQ(takeOutput(), "");
}

} // namespace
} // namespace cudasan
