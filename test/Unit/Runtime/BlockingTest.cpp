// Tests that a thread which waits for the device holds up no other thread.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SessionFixture.h"

#include <future>

using namespace testing;

namespace cudasan {
namespace {

/// A stream may be waiting for a second thread, which gets there only if its
/// own calls return.
class Blocked : public SessionFixture {
protected:
  static constexpr uint64_t Bystander = Base + 64 * MB;

  void SetUp() override {
    Gpu->Variables[abi::CheckersName];
    allocate(Bystander, 16);
    launch();
  }

  /// While \p Call is stuck in the stream \p In, \p Others have to return, and
  /// a fault has to be reported.
  void expectNoStall(void *In, const std::function<void()> &Call,
                     const std::function<void()> &Others) {
    const std::shared_ptr<Stall> Full = Gpu->stall(In);
    const std::future<void> Stuck = std::async(std::launch::async, Call);
    EXPECT_TRUE(Full->awaitThread());
    const std::future<void> Rest = std::async(std::launch::async, [&] {
      Others();
      overflow(*Gpu, Bystander);
      Tested->errorSeen();
    });
    EXPECT_EQ(Rest.wait_for(std::chrono::seconds(20)),
              std::future_status::ready);
    EXPECT_THAT(takeOutput(), HasSubstr("out-of-bounds"));
    Full->open();
    Stuck.wait();
  }
  void expectNoStall(const std::function<void()> &Call) {
    expectNoStall(&Stream, Call, [&] {
      allocate(Bystander + MB, 16);
      allocateIn(&Other, Bystander + 2 * MB, 16);
      launchIn(&Other, Bystander + 2 * MB);
      setIn(&Other, Bystander + 2 * MB);
      freeIn(&Other, Bystander + 2 * MB);
      Tested->ordered(OrderEvent::EventRecorded, &Other, &Event);
      synchronize(&Other);
    });
  }
};

TEST_F(Blocked, InAStreamOrderedAllocation) {
  expectNoStall([&] { allocateIn(&Stream, Base, 16); });
}

TEST_F(Blocked, InAStreamOrderedFree) {
  allocateIn(&Stream, Base, 16);
  expectNoStall([&] { EXPECT_EQ(freeIn(&Stream, Base), FreeOutcome::Done); });
}

TEST_F(Blocked, InALaunch) {
  expectNoStall([&] { launch(); });
}

TEST_F(Blocked, InALaunchThatHasToFollowAFree) {
  allocateIn(&Other, Base, 16);
  freeIn(&Other, Base);
  expectNoStall([&] { launchIn(&Stream, Base); });
}

TEST_F(Blocked, InALaunchThatWritesAPoolsChanges) {
  allocate(Base, 64);
  Tested->poolChanged({"mark", nullptr}, {PoolEvent::MarkedLive, {Base, 8}});
  launch();
  Tested->poolChanged({"mark", nullptr}, {PoolEvent::MarkedDead, {Base, 64}});
  expectNoStall([&] { launch(); });
}

TEST_F(Blocked, InTheCountingOfAGraphsLaunch) {
  expectNoStall([&] {
    Tested->launchGraph({"cudaGraphLaunch", nullptr}, &Event, &Stream,
                        [] { return Success; });
  });
}

TEST_F(Blocked, InAWait) {
  expectNoStall([&] { synchronize(); });
}

TEST_F(Blocked, InAFree) {
  allocate(Base, 16);
  expectNoStall([&] { deallocate(Base); });
}

TEST_F(Blocked, InTheReleaseOfTheQuarantine) {
  allocate(Base, 16);
  deallocate(Base);
  expectNoStall([&] { runShort(); });
}

TEST_F(Blocked, InTheRaisingOfALimit) {
  Gpu->OtherKernel.Info.Flags = abi::KernelInfo::Recurses;
  expectNoStall([&] { launch({&Other, 0, nullptr, &Gpu->OtherKernel}); });
}

// Calls that have to write wait their turn, so only the others are made.
TEST_F(Blocked, InAWriteToTheShadow) {
  allocate(Base, 16);
  expectNoStall(
      nullptr, [&] { launch(); },
      [&] {
        allocate(Bystander + MB, 16);
        setIn(&Other, Bystander + MB);
        Tested->ordered(OrderEvent::Gate, &Other);
        synchronize(&Other);
      });
}

TEST_F(Blocked, ALaunchWaitsForItsBoundsThoughAnotherThreadIsWritingThem) {
  allocate(Base, 16);
  const std::shared_ptr<Stall> Writes = Gpu->stall(nullptr);
  const auto First = std::async(std::launch::async, [&] { launch(); });
  EXPECT_TRUE(Writes->awaitThread());
  const auto Second = std::async(std::launch::async, [&] {
    launchIn(&Other, Base);
    EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 16));
  });
  EXPECT_EQ(Second.wait_for(std::chrono::milliseconds(50)),
            std::future_status::timeout);
  Writes->open();
  First.wait();
}

using BlockedDeathTest = SessionFixture;

TEST_F(BlockedDeathTest, ABlockingCallUnderTheLockIsAnInternalError) {
  auto WaitUnderLock = [&] {
    SessionMutex Mutex;
    const std::lock_guard Held(Mutex);
    openFakeDevice(Gpu)->finishWrites();
  };
  EXPECT_DEATH(WaitUnderLock(), "internal error .*HoldsSessionLock");
}

} // namespace
} // namespace cudasan
