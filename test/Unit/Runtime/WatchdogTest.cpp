// Tests that reports get out of a program that hangs, crashes or is killed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Session/Watchdog.h"
#include "SessionFixture.h"

#include <csignal>

using namespace testing;

namespace cudasan {
namespace {

class WatchdogDeathTest : public SessionFixture {
protected:
  void SetUp() override {
    start("log_path=stderr");
    allocate(Base, 16);
    launch();
  }

  /// Runs \p Program, which is stopped by SIGALRM if it does not end.
  void watch(const std::function<void()> &Program) {
    alarm(20);
    startWatchdog(*Tested);
    Program();
    _exit(0);
  }

  /// Installs a handler that does nothing but call the one before it.
  static void chain(int Signal) {
    static sighandler_t Previous;
    Previous = signal(Signal, [](int Caught) { Previous(Caught); });
  }
};

TEST_F(WatchdogDeathTest, ATerminatedProgramReportsFirst) {
  auto Program = [&] {
    overflow(*Gpu, Base);
    raise(SIGTERM);
  };
  EXPECT_EXIT(watch(Program), KilledBySignal(SIGTERM), "out-of-bounds");
}

TEST_F(WatchdogDeathTest, AnAbortWaitsForKernels) {
  Gpu->OnSynchronize = [&] { overflow(*Gpu, Base); };
  EXPECT_EXIT(watch(abort), KilledBySignal(SIGABRT), "out-of-bounds");
}

TEST_F(WatchdogDeathTest, AChainedHandlerSurvivesARequestButNotACrash) {
  auto Program = [] {
    for (const int Signal : {SIGTERM, SIGILL}) {
      chain(Signal);
      raise(Signal);
    }
  };
  EXPECT_EXIT(watch(Program), KilledBySignal(SIGILL), "");
}

} // namespace
} // namespace cudasan
