// Tests when bounded entries are loaded, and what launches run until then.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <future>

using namespace testing;

namespace cudasan {
namespace {

class EntryLoads : public SessionFixture {
protected:
  using Kind = abi::EntryKind;
  static constexpr uint64_t Start = Base, Middle = Base + 4;

  EntryLoads() { restart(); }
  void restart(LinkedCode Code = wholeProcess()) {
    start("", Code);
    Gpu->Kernel.Entries = {Kind::Whole, Kind::Interior};
    Gpu->OtherKernel.IsChecked = false;
    allocate(Base, 100);
  }

  /// None for the kernel itself.
  std::optional<Kind> entryFor(uint64_t Pointer) {
    return launchIn(&Stream, Pointer).Entry;
  }
  size_t loads() const { return Gpu->LoadedEntries.size(); }
};

TEST_F(EntryLoads, AFirstLaunchLoadsOnlyItsOwnEntryEvenOnABusyDevice) {
  for (const auto &[Pointer, Entry] :
       {std::pair(Start, Kind::Whole), {Middle, Kind::Interior}}) {
    restart();
    launch({&Other, 0, nullptr, &Gpu->OtherKernel});
    EXPECT_EQ(entryFor(Pointer), Entry);
    synchronize();
    EXPECT_EQ(entryFor(Pointer), Entry);
    EXPECT_EQ(loads(), 1U);
  }
}

TEST_F(EntryLoads, AnotherWaitsUntilEveryStreamHasBeenAwaited) {
  entryFor(Start);
  launch({&Other, 0, nullptr, &Gpu->OtherKernel});
  synchronize(&Stream);
  EXPECT_EQ(entryFor(Middle), std::nullopt);
  synchronize(&Other);
  synchronize(&Stream);
  EXPECT_EQ(entryFor(Middle), Kind::Interior);
}

TEST_F(EntryLoads, ALoadedEntryServesUntilABetterOneIs) {
  entryFor(Middle);
  EXPECT_EQ(entryFor(Start), Kind::Interior);
  synchronize();
  EXPECT_EQ(entryFor(Start), Kind::Whole);
}

TEST_F(EntryLoads, ALoopOverChunksHasBothFromItsSecondRound) {
  for (const std::optional<Kind> Second :
       {std::optional<Kind>(), {Kind::Interior}}) {
    EXPECT_EQ(entryFor(Start), Kind::Whole);
    EXPECT_EQ(entryFor(Middle), Second);
    synchronize(&Stream);
  }
}

TEST_F(EntryLoads, WhateverMayStillBeRunningPreventsALoad) {
  const std::function<void()> Cases[] = {
      [&] {
        // The wait may have overtaken the gate's call.
        Tested->ordered(OrderEvent::Gate, &Other);
        synchronize();
      },
      [&] { Tested->ordered(OrderEvent::MayHaveWaited); },
      [&] { Tested->ordered(OrderEvent::Hidden); },
      [&] { synchronize(nullptr, [&] { launchIn(&Other, Start); }); },
      [&] { synchronize(&Other, [&] { launchIn(&Other, Start); }); },
      [&] {
        Launch Overtaken = {&Other, Start};
        Overtaken.Meanwhile = [&] {
          synchronize();
          EXPECT_EQ(entryFor(Middle), std::nullopt);
          synchronize();
        };
        launch(Overtaken);
      },
      [&] {
        openContext(1);
        launch();
        Devices->Current = Gpu;
      }};
  for (const auto &Case : Cases) {
    SCOPED_TRACE(&Case - Cases);
    restart();
    entryFor(Start);
    synchronize();
    Case();
    EXPECT_EQ(entryFor(Middle), std::nullopt);
  }
}

TEST_F(EntryLoads, OtherThreadsQueueAndUnloadNothingDuringALaterLoad) {
  const std::function<void()> Calls[] = {
      [&] { launchIn(&Other, Start); },
      [&] { Tested->ordered(OrderEvent::Gate, &Other); },
      [&] { Tested->codeUnloaded(nullptr); }};
  for (const auto &Call : Calls) {
    restart();
    entryFor(Start);
    synchronize();
    std::future<void> Beside;
    Gpu->OnLoadEntry = [&] {
      if (Beside.valid())
        return;
      Beside = std::async(std::launch::async, Call);
      EXPECT_EQ(Beside.wait_for(std::chrono::milliseconds(50)),
                std::future_status::timeout);
    };
    EXPECT_EQ(entryFor(Middle), Kind::Interior);
  }
}

TEST_F(EntryLoads, AnUnloadOfOtherCodeMakesNoLaunchAFirstOne) {
  entryFor(Start);
  Tested->codeUnloaded(nullptr);
  EXPECT_EQ(entryFor(Middle), std::nullopt);
  EXPECT_EQ(entryFor(Start), Kind::Whole);
}

TEST_F(EntryLoads, AnyOtherFirstUseLoadsAll) {
  loadKernel();
  EXPECT_EQ(loads(), 2U);
  restart();
  Gpu->Capture = &Other;
  entryFor(Start);
  EXPECT_EQ(loads(), 2U);
  restart();
  entryFor(Start);
  loadKernel();
  EXPECT_EQ(loads(), 1U);
}

TEST_F(EntryLoads, ThePartialViewEagerLoadingAndRaceChecksLoadAll) {
  const std::function<void()> Cases[] = {
      [&] { restart({}); }, [&] { Gpu->LoadsEagerly = true; },
      [&] { Gpu->Kernel.Entries = {Kind::Proven, Kind::Apart}; }};
  for (const auto &Case : Cases) {
    restart();
    Case();
    entryFor(Start);
    EXPECT_EQ(loads(), 2U) << &Case - Cases;
  }
}

} // namespace
} // namespace cudasan
