// Gets reports out of a program that hangs, crashes or is killed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Watchdog.h"

#include <csignal>
#include <thread>
#include <unwind.h>

namespace cudasan {
namespace {

using namespace std::chrono_literals;

constexpr auto PollInterval = 5ms;
/// Allowed for a round with nothing to report. The thread that a signal has
/// interrupted may hold a lock, of malloc or of CUDA, that the round needs.
constexpr auto QuietTime = 100ms;
/// Allowed for symbolising and printing.
constexpr auto ReportTime = 5s;

enum Request : unsigned { AwaitKernels = 1, ReportCounts = 2, ReportEnd = 4 };

struct {
  std::atomic<pid_t> Process = 0;
  LockedSession *Watched = nullptr;
  std::atomic<unsigned> Requests = 0;
  std::atomic<uint64_t> Rounds = 0;
} Dog;

void watch() {
  for (;; ++Dog.Rounds) {
    const unsigned Asked = Dog.Requests.exchange(0);
    if (Asked & AwaitKernels)
      Dog.Watched->awaitKernels();
    if (Asked)
      Dog.Watched->interrupted(Asked & ReportEnd);
    Dog.Watched->errorSeen();
    std::this_thread::sleep_for(PollInterval);
  }
}

/// A signal handler must not take the session's lock, so the watchdog works for
/// it. Returns after a full round, or after \p Limit unless a report is under
/// way.
void ask(unsigned Requests, std::chrono::milliseconds Limit) {
  // The child of a vfork would be asking its parent's watchdog.
  if (Dog.Process != getpid() || HoldsSessionLock)
    return;
  Dog.Requests |= Requests;
  // Wait for two rounds: the one under way may have read Requests already.
  const uint64_t Wanted = Dog.Rounds + 2;
  const auto Start = std::chrono::steady_clock::now();
  while (Dog.Rounds < Wanted &&
         std::chrono::steady_clock::now() - Start <
             (Dog.Watched->isReporting() ? Limit + ReportTime : Limit))
    std::this_thread::sleep_for(1ms);
}

void awaitKernelsAndEnd() {
  if (Dog.Watched)
    ask(AwaitKernels | ReportEnd,
        std::chrono::seconds(Dog.Watched->options().ExitWaitSeconds) +
            ReportTime);
}

bool isCrash(int Signal) {
  return Signal == SIGABRT || Signal == SIGSEGV || Signal == SIGBUS ||
         Signal == SIGFPE || Signal == SIGILL;
}

void onFatalSignal(int Signal) {
  // Whoever asks a program to stop does not want to wait for its kernels.
  if (isCrash(Signal))
    awaitKernelsAndEnd();
  else
    ask(ReportCounts, ReportTime);
  // A later handler that chains to this one decides for itself what follows,
  // except after a crash, where returning would only crash again, for ever.
  struct sigaction Current = {};
  sigaction(Signal, nullptr, &Current);
  if (Current.sa_handler == onFatalSignal || isCrash(Signal)) {
    signal(Signal, SIG_DFL);
    raise(Signal);
  }
}

bool isInSignalHandler() {
  int IsInterrupted = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Found) {
        _Unwind_GetIPInfo(Frame, static_cast<int *>(Found));
        return *static_cast<int *>(Found) ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &IsInterrupted);
  return IsInterrupted;
}

} // namespace

void reportBeforeAbruptExit() {
  if (HoldsSessionLock || isInSignalHandler())
    ask(ReportCounts, QuietTime);
  else
    awaitKernelsAndEnd();
}

void startWatchdog(LockedSession &Watched) {
  if (Dog.Process == getpid())
    return;
  Dog.Watched = &Watched;
  Dog.Process = getpid();

  // The thread inherits this mask, and so takes none of the program's signals.
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  std::thread(watch).detach();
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
