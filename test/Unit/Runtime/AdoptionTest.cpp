// Tests memory that calls which the session did not see allocate or free.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

using namespace testing;

namespace cudasan {
namespace {

using Foreign = SessionFixture;

TEST_F(Foreign, AnArgumentsBlockIsKnownUntilItIsFreedUnseen) {
  Program->add({Base, 100, MemoryKind::Device, true});
  Program->add({Base + MB, 100, MemoryKind::Device, false});
  launchIn(&Stream, Base + 40);
  launchIn(&Stream, Base + MB);
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 100));
  EXPECT_EQ(Gpu->boundsAt(Base + MB), Unknown);
  replaceUnseen(Base);
  launchIn(&Stream, 0);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
}

TEST_F(Foreign, TheLeastRecentlyUsedIsForgotten) {
  for (uint64_t I = 0; I <= Adoption::MostAdopted; ++I) {
    Program->add({Base + I * MB, 8, MemoryKind::Device, true});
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
    Program->add({Base, 100, MemoryKind::Pinned, false});
    Tested->attached({"cudaHostRegister", {}}, Base, Source::Registered);
    launch();
    EXPECT_EQ(Gpu->boundsAt(Base), ReadsPageable ? Unknown : live(Base, 100));
  }
}

TEST_F(Foreign, WhatUncheckedCodeHasFreedIsNoLeak) {
  start("detect_leaks=1");
  allocate(Base, 16);
  replaceUnseen(Base);
  Tested->cudaShuttingDown();
  EXPECT_EQ(Tested->exiting(0), 0);
}

} // namespace
} // namespace cudasan
