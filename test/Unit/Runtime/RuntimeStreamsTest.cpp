// Tests the runtime's handling of stream-ordered and foreign memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeFixture.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

class Ordered : public RuntimeFixture {
protected:
  void allocateIn(void *In, uint64_t Begin, uint64_t Size) {
    Tested->allocatedInOrder({"cudaMallocAsync", {}}, Begin, Size, true, In);
  }
  FreeOutcome freeIn(void *In, uint64_t Address) {
    return Tested->freeingInOrder({"cudaFreeAsync", {}}, Address, In);
  }
  void setIn(void *In, uint64_t Address) {
    Tested->transferred({"cudaMemsetAsync", nullptr, In, Address, 0, false});
  }
  /// Its kernel is not certain to use the pointer.
  void launchIn(void *In, uint64_t Pointer) {
    Gpu->Kernel.HashedBytes[0] = sizeof Pointer;
    void *Arguments[] = {&Pointer};
    Tested->launching({"cudaLaunchKernel", {}},
                      {&Stub, {1, 1, 1}, {1, 1, 1}, Arguments, In}, findAny);
  }

  char Other = 0;
};

TEST_F(Ordered, ABlockBeginsAndEndsAsItsStreamGetsThere) {
  allocateIn(&Stream, Base, 16);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  Gpu->run(&Stream);
  EXPECT_EQ(freeIn(&Stream, Base), FreeOutcome::Done);
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  Gpu->run(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base), freed(Base, 16));
  EXPECT_THAT(Gpu->Released, IsEmpty());
  EXPECT_EQ(Gpu->Waits + Gpu->Synchronizations, 0);
}

TEST_F(Ordered, ABlockWithoutPaddingHasBoundsToo) {
  Tested->allocatedInOrder({"cudaMallocAsync", {}}, Base, 512, false, &Stream);
  launch();
  Gpu->run(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base + 511), live(Base, 512));
  EXPECT_EQ(Gpu->boundsAt(Base + 512), Unknown);
}

TEST_F(Ordered, PendingFreesBeyondTheQuarantineGoToCuda) {
  start("quarantine_size_mb=1");
  allocateIn(&Stream, Base, MB / 2);
  allocateIn(&Stream, Base + MB, MB / 2);
  launch();
  EXPECT_EQ(freeIn(&Stream, Base), FreeOutcome::Done);
  EXPECT_EQ(freeIn(&Stream, Base + MB), FreeOutcome::Forward);
  Gpu->run(&Stream);
  EXPECT_EQ(Gpu->boundsAt(Base + MB), Unknown);

  allocateIn(&Stream, Base + MB, MB / 2);
  EXPECT_EQ(freeIn(&Stream, Base + MB), FreeOutcome::Done);
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Ordered, AShortageReleasesAPendingBlockOnlyAfterItsFree) {
  // Releasing this one would wait for every stream.
  allocate(Base + MB, 16);
  deallocate(Base + MB);
  allocateIn(&Stream, Base, 16);
  launch();
  freeIn(&Stream, Base);
  Gpu->OnRelease = [&](uint64_t) {
    EXPECT_THAT(Gpu->Queued[&Stream], IsEmpty());
    EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  };
  Tested->memoryRanShort(&Other);
  EXPECT_THAT(Gpu->Released, IsEmpty());
  Gpu->run(&Other);
  EXPECT_THAT(Gpu->Released, ElementsAre(Base));
}

TEST_F(Ordered, ALaunchAfterAFreeWaitsForItUnlessThatCouldHang) {
  for (const bool IsGated : {false, true}) {
    const uint64_t Block = Base + IsGated * MB;
    allocateIn(&Stream, Block, 16);
    Gpu->run(&Stream);
    if (IsGated)
      Tested->streams().gateQueued(&Stream);
    freeIn(&Stream, Block);
    launchIn(&Other, Block);
    Gpu->run(&Other);
    EXPECT_EQ(Gpu->boundsAt(Block), (IsGated ? live : freed)(Block, 16));
  }
}

TEST_F(Ordered, AWaitOpensNoGateThatAnotherThreadQueuedMeanwhile) {
  auto Gate = [&] { Tested->streams().gateQueued(&Other); };
  using Wait = std::function<void(const std::function<void()> &Meanwhile)>;
  auto Synchronizing = [&](std::optional<void *> In) -> Wait {
    return [&, In](const auto &Meanwhile) {
      const uint64_t Latest = Tested->latestLaunch();
      Meanwhile();
      Tested->launchesCompleted(Latest, In);
    };
  };
  const Wait Freeing = [&](const auto &Meanwhile) {
    allocate(Base + MB, 16);
    Gpu->OnWait = Meanwhile;
    deallocate(Base + MB);
  };
  for (const Wait &Each :
       {Synchronizing(std::nullopt), Synchronizing(&Other), Freeing})
    for (const bool IsGateEarlier : {false, true}) {
      start("");
      allocateIn(&Stream, Base, 16);
      if (IsGateEarlier)
        Gate();
      Each([&] { IsGateEarlier ? void() : Gate(); });
      setIn(&Stream, Base);
      freeIn(&Other, Base);
      EXPECT_EQ(takeOutput().empty(), !IsGateEarlier);
    }
}

TEST_F(Ordered, AMissingOrderIsReportedOnlyIfNoneCanBeHidden) {
  auto Misorder = [&](uint64_t Block) {
    allocateIn(&Stream, Block, 16);
    setIn(&Stream, Block);
    freeIn(&Other, Block);
    return takeOutput();
  };
  EXPECT_THAT(Misorder(Base), HasSubstr("nothing orders the free"));
  start("check_stream_order=0");
  EXPECT_EQ(Misorder(Base), "");
  start("check_stream_order=2");
  Tested->streams().orderIsHidden();
  EXPECT_THAT(Misorder(Base), HasSubstr("nothing orders the free"));
  start("print_stats=1");
  Tested->streams().orderIsHidden();
  EXPECT_EQ(Misorder(Base), "");
  Tested->exiting(0);
  EXPECT_THAT(takeOutput(), HasSubstr("1 uses looked unordered"));
}

TEST_F(Ordered, ASetOfHostMemoryMayHaveWaitedForItsStream) {
  allocate(Base + MB, 16, MemoryKind::Pinned);
  allocate(Base + 2 * MB, 16);
  allocateIn(&Stream, Base, 16);
  setIn(&Stream, Base + MB);
  setIn(&Other, Base);
  EXPECT_EQ(takeOutput(), "");

  allocateIn(&Stream, Base + 512, 16);
  setIn(&Stream, Base + 2 * MB);
  setIn(&Other, Base + 512);
  EXPECT_THAT(takeOutput(), HasSubstr("after the allocation"));
}

TEST_F(Ordered, ADefaultStreamsCopyBetweenDevicesTakesTurnsWithBoth) {
  for (void *In : {legacyStream(), static_cast<void *>(&Other)}) {
    start("");
    allocateIn(legacyStream(), Base, 16);
    openContext(1);
    allocate(Base + MB, 16);
    Tested->transferred({"cudaMemcpyPeerAsync", nullptr, In, Base + MB, Base,
                         /*IsSynchronous=*/false});
    Devices->Current = Gpu;
    freeIn(legacyStream(), Base);
    EXPECT_EQ(takeOutput().empty(), In == legacyStream());
  }
}

TEST_F(Ordered, WhatIsFreedAfterAResetIsNoLeak) {
  start("detect_leaks=1");
  allocateIn(&Stream, Base, 16);
  allocateIn(&Stream, Base + 512, 8);
  Tested->resetting(0);
  Gpu->IsAlive = false;
  Tested->wasReset({});
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  Tested->exiting(0);
  EXPECT_THAT(takeOutput(), HasSubstr("leak of 8 bytes in 1 allocation"));
}

using Foreign = Ordered;

TEST_F(Foreign, AnArgumentsBlockIsKnownUntilItIsFreedUnseen) {
  Gpu->Foreign = {{Base, 100, MemoryKind::Device, true},
                  {Base + MB, 100, MemoryKind::Device, false}};
  launchIn(&Stream, Base + 40);
  launchIn(&Stream, Base + MB);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 100));
  EXPECT_EQ(Gpu->boundsAt(Base + MB), Unknown);
  Gpu->Replaced.insert(Base);
  launchIn(&Stream, 0);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Foreign, TheLeastRecentlyUsedIsForgotten) {
  for (uint64_t I = 0; I <= Adoption::MostAdopted; ++I) {
    Gpu->Foreign.push_back({Base + I * MB, 8, MemoryKind::Device, true});
    launchIn(&Stream, Base);
    launchIn(&Stream, Base + I * MB);
  }
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 8));
  EXPECT_EQ(Gpu->boundsAt(Base + MB), Unknown);
  EXPECT_EQ(Gpu->boundsAt(Base + 2 * MB), live(Base + 2 * MB, 8));
}

TEST_F(Foreign, RegisteredMemoryHasNoBoundsIfPageableIsLegal) {
  for (const bool ReadsPageable : {true, false}) {
    Gpu->ReadsPageable = ReadsPageable;
    Gpu->Foreign = {{Base, 100, MemoryKind::Pinned, false}};
    Tested->attached({"cudaHostRegister", {}}, Base, Source::Registered);
    launch();
    EXPECT_EQ(Gpu->boundsAt(Base), ReadsPageable ? Unknown : live(Base, 100));
  }
}

TEST_F(Foreign, WhatUncheckedCodeHasFreedIsNoLeak) {
  start("detect_leaks=1");
  allocate(Base, 16);
  Gpu->Replaced.insert(Base);
  Tested->cudaShuttingDown();
  EXPECT_EQ(Tested->exiting(0), 0);
}

TEST_F(Foreign, AHandleEndsWithItsContextOrItsModule) {
  const char OfContext = 0, OfModule = 0;
  auto IsKnown = [&](const void *Handle) {
    const uint64_t Before = Tested->latestLaunch();
    Tested->launching({"cuLaunchKernel", {}},
                      {Handle, {1, 1, 1}, {1, 1, 1}, nullptr, &Stream},
                      findAny);
    return Tested->latestLaunch() != Before;
  };
  Tested->kernelExposed(&Stub, &OfContext, HandleScope::Context, findAny);
  Tested->kernelExposed(&Stub, &OfModule, HandleScope::Module, findAny);
  EXPECT_TRUE(IsKnown(&OfContext));
  Gpu->IsAlive = false;
  Tested->wasReset({});
  Gpu = openContext(0);
  EXPECT_FALSE(IsKnown(&OfContext));
  EXPECT_TRUE(IsKnown(&OfModule));
  Tested->moduleUnregistered(&Module);
  Tested->kernelRegistered(&Module, &Stub, "_Z4fillPi");
  EXPECT_FALSE(IsKnown(&OfModule));
}

/// The kernel is certain to use its first argument, and not its second.
bool isCertain(uint64_t Used, uint64_t Beside) {
  AllocationTable Known;
  Known.insert({Base, 1000});
  Known.insert({Base + 1536, 1000});
  CheckedKernel Kernel = {};
  Kernel.Uses = {{0, 0, {}}};
  Kernel.HashedBytes[0] = Kernel.HashedBytes[1] = sizeof Used;
  void *Arguments[] = {&Used, &Beside};
  LaunchRecord Launch = {};
  Launch.Grid = Launch.Block = {1, 1, 1};
  const std::vector<Use> Uses = usesOf(Kernel, Arguments, Launch, Known);
  EXPECT_THAT(Uses, Contains(Field(&Use::IsCertain, true)).Times(Le(1)));
  return Uses.at(0).IsCertain;
}

TEST(Uses, APointerThatMayBeBiasedIsNotCertain) {
  EXPECT_TRUE(isCertain(Base, 0));
  EXPECT_FALSE(isCertain(Base + 8, 0));
  EXPECT_TRUE(isCertain(Base + 8, Base + 1536));
  EXPECT_FALSE(isCertain(Base + 1532, Base + 1536));
  EXPECT_TRUE(isCertain(Base + 1540, 0));
}

} // namespace
} // namespace cudasan
