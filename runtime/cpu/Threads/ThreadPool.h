// Runs each task at once, on an idle thread or on a new one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_THREADS_THREADPOOL_H
#define CUDASAN_RUNTIME_CPU_THREADS_THREADPOOL_H

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace cudasan::cpu {

/// No task waits for a thread, since a running one may be spinning for it. The
/// threads never end, so a pool is never destroyed.
class ThreadPool {
public:
  void spawn(std::function<void()> Task);

private:
  [[noreturn]] void serve();

  std::mutex Mutex;
  std::condition_variable HasTasks;
  std::deque<std::function<void()>> Tasks;
  size_t IdleThreads = 0;
};

} // namespace cudasan::cpu

#endif
