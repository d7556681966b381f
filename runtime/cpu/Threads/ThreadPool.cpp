// Runs each task at once, on an idle thread or on a new one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ThreadPool.h"

#include <cfenv>
#include <csignal>
#include <thread>

namespace cudasan::cpu {

void ThreadPool::spawn(std::function<void()> Task) {
  std::unique_lock Held(Mutex);
  Tasks.push_back(std::move(Task));
  if (Tasks.size() <= IdleThreads) {
    Held.unlock();
    HasTasks.notify_one();
    return;
  }
  ++IdleThreads;
  // The thread inherits this mask, and so takes only the signals it causes.
  sigset_t Blocked, Before;
  sigfillset(&Blocked);
  for (const int Signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF})
    sigdelset(&Blocked, Signal);
  pthread_sigmask(SIG_SETMASK, &Blocked, &Before);
  std::thread([this] { serve(); }).detach();
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

void ThreadPool::serve() {
  // The host's -ffast-math flushes denormals in every thread, and fesetround is
  // inherited too. Neither reaches a GPU.
  std::fesetenv(FE_DFL_ENV);
  for (std::unique_lock Held(Mutex);; ++IdleThreads) {
    HasTasks.wait(Held, [this] { return !Tasks.empty(); });
    --IdleThreads;
    {
      const std::function<void()> Task = std::move(Tasks.front());
      Tasks.pop_front();
      Held.unlock();
      Task();
    }
    Held.lock();
  }
}

} // namespace cudasan::cpu
