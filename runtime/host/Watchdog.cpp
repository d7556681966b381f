// Gets reports out of a program that hangs, crashes or is killed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Watchdog.h"

#include <csignal>
#include <thread>
#include <unistd.h>

namespace cudasan {
namespace {

using namespace std::chrono_literals;

constexpr auto PollInterval = 5ms;
/// Allowed for symbolising and printing.
constexpr auto ReportTime = 5s;

struct {
  std::atomic<pid_t> Process = 0;
  std::chrono::seconds KernelWait{};
  std::atomic<bool> WaitRequested = false, IsInterrupted = false;
  std::atomic<uint64_t> Rounds = 0;
} Dog;

void watch(Runtime &Watched) {
  for (;; ++Dog.Rounds) {
    if (Dog.WaitRequested.exchange(false))
      Watched.awaitKernels();
    if (Dog.IsInterrupted.exchange(false))
      Watched.interrupted();
    Watched.errorSeen();
    std::this_thread::sleep_for(PollInterval);
  }
}

/// The round that is under way may have looked already.
void awaitFullRound(std::chrono::seconds Limit) {
  if (Dog.Process != getpid())
    return;
  const uint64_t Wanted = Dog.Rounds + 2;
  const auto Deadline = std::chrono::steady_clock::now() + Limit;
  while (Dog.Rounds < Wanted && std::chrono::steady_clock::now() < Deadline)
    std::this_thread::sleep_for(1ms);
}

bool isCrash(int Signal) {
  return Signal == SIGABRT || Signal == SIGSEGV || Signal == SIGBUS ||
         Signal == SIGFPE || Signal == SIGILL;
}

void onFatalSignal(int Signal) {
  // Whoever asks a program to stop does not want to wait for its kernels.
  if (isCrash(Signal)) {
    awaitKernelsThroughWatchdog();
  } else {
    Dog.IsInterrupted = true;
    awaitFullRound(ReportTime);
  }
  // A later handler that chains to this one decides for itself what follows,
  // except after a crash, where returning would only crash again, for ever.
  struct sigaction Current = {};
  sigaction(Signal, nullptr, &Current);
  if (Current.sa_handler == onFatalSignal || isCrash(Signal)) {
    signal(Signal, SIG_DFL);
    raise(Signal);
  }
}

} // namespace

void awaitKernelsThroughWatchdog() {
  // The child of a vfork would be asking its parent's watchdog.
  if (Dog.Process != getpid())
    return;
  Dog.WaitRequested = true;
  awaitFullRound(Dog.KernelWait + ReportTime);
}

void startWatchdog(Runtime &Watched) {
  Dog.KernelWait = std::chrono::seconds(Watched.options().ExitWaitSeconds);
  Dog.Process = getpid();

  // The thread inherits this mask, and so takes none of the program's signals.
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  std::thread(watch, std::ref(Watched)).detach();
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);

  for (const int Signal :
       {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTERM, SIGINT, SIGHUP}) {
    struct sigaction Current = {};
    sigaction(Signal, nullptr, &Current);
    if (Current.sa_handler == SIG_DFL)
      signal(Signal, onFatalSignal);
  }
}

} // namespace cudasan
