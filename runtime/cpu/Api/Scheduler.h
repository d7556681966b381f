// Runs operations, each once those that it depends on have finished.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_SCHEDULER_H
#define CUDASAN_RUNTIME_CPU_API_SCHEDULER_H

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

namespace cudasan::cpu {

struct Operation;
using OperationRef = std::shared_ptr<Operation>;
/// Null entries stand for nothing to wait for.
using Operations = std::vector<OperationRef>;

struct Operation {
  /// Runs without the lock, and is destroyed with it. Empty in a marker.
  std::function<void()> Task;
  /// Unfinished dependencies, and one more until the operation is started.
  size_t Unmet = 1;
  Operations Successors;
  bool IsAwaited = false, IsFinished = false;
  std::chrono::steady_clock::time_point FinishTime;
};

inline bool isFinished(const OperationRef &Op) { return !Op || Op->IsFinished; }

/// Every call needs the mutex to be held.
class Scheduler {
public:
  using Lock = std::unique_lock<std::mutex>;
  using Task = std::function<void()>;

  /// As many kernels as a GPU runs at once.
  static constexpr size_t MostRunning = 128;

  /// \p Spawn runs a task on another thread.
  Scheduler(std::mutex &Mutex, std::function<void(Task)> Spawn)
      : Mutex(Mutex), Spawn(std::move(Spawn)) {}

  /// The result is to be given to start() or to runHere().
  OperationRef prepare(Task Work, const Operations &After);
  void start(const OperationRef &Op);
  /// Waits for the dependencies, and runs the task in the calling thread.
  void runHere(const OperationRef &Op, Lock &Held);

  OperationRef add(Task Work, const Operations &After);
  /// A marker that follows all that has been added so far.
  OperationRef afterEverything();
  void await(const OperationRef &Op, Lock &Held);

private:
  void satisfy(Operations Waiting);
  Operations finish(const OperationRef &Op);
  void hireWorkers();
  void work();

  std::mutex &Mutex;
  std::function<void(Task)> Spawn;
  std::condition_variable Progress;
  std::unordered_set<OperationRef> Unfinished;
  std::deque<OperationRef> Ready;
  size_t Workers = 0, BusyWorkers = 0;
};

} // namespace cudasan::cpu

#endif
