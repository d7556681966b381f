// Tests the session's answers to cudaFree and its kin.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

using Frees = SessionFixture;

TEST_F(Frees, AFreedBlockIsHeldBackAfterEarlierKernels) {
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

TEST_F(Frees, InARunOfFreesOnlyTheFirstWaits) {
  auto AllocateAndFree = [&](uint64_t Address) {
    allocate(Address, 16);
    Tested->callEnded();
    Tested->free({"cudaFree", nullptr}, Address, FreeFamily::Device, nullptr,
                 [] { return InvalidValue; });
    Tested->callEnded();
    return Gpu->Waits.load();
  };
  EXPECT_EQ(AllocateAndFree(Base), 1);
  EXPECT_EQ(AllocateAndFree(Base + MB), 1);
  launch();
  Tested->callEnded();
  EXPECT_EQ(AllocateAndFree(Base + 2 * MB), 2);

  start("", {});
  EXPECT_EQ(AllocateAndFree(Base), 1);
  EXPECT_EQ(AllocateAndFree(Base + MB), 2);
}

TEST_F(Frees, ASecondFreeIsRefused) {
  allocate(Base, 16);
  deallocate(Base);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Refused);
  EXPECT_THAT(takeOutput(),
              AllOf(HasSubstr("double-free of 0x7f0000000000 by cudaFree"),
                    HasSubstr("freed by cudaFree"),
                    HasSubstr("allocated by cudaMalloc")));
}

TEST_F(Frees, OtherOddFreesAreReportedOnlyIfCudaRejectsThem) {
  allocate(Base, 16, MemoryKind::Pinned);
  for (const uint64_t Address : {Base, Base + 4, Base + MB}) {
    int Calls = 0;
    Tested->free({"cudaFree", nullptr}, Address, FreeFamily::Device, nullptr,
                 [&] {
                   ++Calls;
                   return Success;
                 });
    EXPECT_EQ(Calls, 1);
  }
  EXPECT_EQ(takeOutput(), "");
  for (const uint64_t Address : {Base, Base + MB}) {
    start("");
    allocate(Base, 16, MemoryKind::Pinned);
    EXPECT_EQ(deallocate(Address), FreeOutcome::Forward);
    EXPECT_THAT(takeOutput(), HasSubstr("invalid-free"));
  }
  EXPECT_EQ(deallocate(Base + 4, FreeFamily::Host), FreeOutcome::Forward);
  EXPECT_THAT(takeOutput(), AllOf(HasSubstr("invalid-free"),
                                  HasSubstr("4 bytes inside the 16-byte")));
  EXPECT_EQ(deallocate(Base, FreeFamily::Host), FreeOutcome::Done);
}

TEST_F(Frees, WhatCudaFreesLeavesTheShadowFirst) {
  allocate(Base + 512, 16);
  launch();
  Gpu->CanWait = false;
  EXPECT_EQ(deallocate(Base + 512), FreeOutcome::Forward);
  EXPECT_EQ(Gpu->boundsAt(Base + 512), Unknown);
}

TEST_F(Frees, ABlockThatWasReplacedUnseenIsNotHeldBack) {
  allocate(Base, 16);
  launch();
  replaceUnseen(Base);
  EXPECT_EQ(deallocate(Base), FreeOutcome::Forward);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Frees, ANewBlockReplacesThoseFreedUnseen) {
  for (const uint64_t Offset : {0, 512, 4096})
    allocate(Base + Offset, 16);
  launch();
  allocate(Base, 1000);
  allocateIf([](size_t Size) { return Size == 512; }, Base + 4096, {512});
  launch();
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base, 1000));
  EXPECT_EQ(Gpu->boundsAt(Base + 4096), live(Base + 4096, 512));
}

TEST_F(Frees, OnlyTheStartOfAFreedBlockIsFreedTwice) {
  allocate(Base, 16);
  deallocate(Base);
  EXPECT_EQ(deallocate(Base + 4), FreeOutcome::Refused);
  EXPECT_THAT(takeOutput(), HasSubstr("invalid-free"));
}

TEST_F(Frees, ALibraryMayTryAFreeOfWhatIsNotTheProgramsBlock) {
  auto Try = [&](uint64_t Address) {
    Tested->free({"cuMemFree", nullptr, /*IsOfLibrary=*/true}, Address,
                 FreeFamily::Device, nullptr, [] { return InvalidValue; });
    return takeOutput();
  };
  allocate(Base, 16);
  EXPECT_EQ(Try(Base + MB), "");
  EXPECT_THAT(Try(Base + 4), HasSubstr("invalid-free"));
}

} // namespace
} // namespace cudasan
