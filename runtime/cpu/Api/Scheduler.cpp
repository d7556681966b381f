// Runs operations, each once those that it depends on have finished.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Scheduler.h"

#include <utility>

namespace cudasan::cpu {

OperationRef Scheduler::prepare(Task Work, const Operations &After) {
  auto Op = std::make_shared<Operation>();
  Op->Task = std::move(Work);
  for (const OperationRef &Earlier : After)
    if (!isFinished(Earlier)) {
      Earlier->Successors.push_back(Op);
      ++Op->Unmet;
    }
  Unfinished.insert(Op);
  return Op;
}

void Scheduler::start(const OperationRef &Op) {
  satisfy({Op});
  hireWorkers();
}

void Scheduler::runHere(const OperationRef &Op, Lock &Held) {
  Op->IsAwaited = true;
  Progress.wait(Held, [&] { return Op->Unmet == 1; });
  Held.unlock();
  Op->Task();
  Held.lock();
  satisfy(finish(Op));
  hireWorkers();
}

OperationRef Scheduler::add(Task Work, const Operations &After) {
  OperationRef Op = prepare(std::move(Work), After);
  start(Op);
  return Op;
}

OperationRef Scheduler::afterEverything() {
  return add(nullptr, {Unfinished.begin(), Unfinished.end()});
}

void Scheduler::await(const OperationRef &Op, Lock &Held) {
  if (isFinished(Op))
    return;
  Op->IsAwaited = true;
  Progress.wait(Held, [&] { return Op->IsFinished; });
}

/// Takes one from what each operation waits for. Markers finish on the spot.
void Scheduler::satisfy(Operations Waiting) {
  for (size_t I = 0; I < Waiting.size(); ++I) {
    const OperationRef Op = std::move(Waiting[I]);
    if (--Op->Unmet) {
      if (Op->IsAwaited && Op->Unmet == 1 && Op->Task)
        Progress.notify_all();
    } else if (Op->Task) {
      Ready.push_back(Op);
    } else {
      const Operations Next = finish(Op);
      Waiting.insert(Waiting.end(), Next.begin(), Next.end());
    }
  }
}

/// Returns the successors.
Operations Scheduler::finish(const OperationRef &Op) {
  Op->Task = nullptr;
  Op->IsFinished = true;
  Op->FinishTime = std::chrono::steady_clock::now();
  Unfinished.erase(Op);
  if (Op->IsAwaited)
    Progress.notify_all();
  return std::exchange(Op->Successors, {});
}

/// Each ready operation gets a thread, since one may spin until another runs.
void Scheduler::hireWorkers() {
  for (; Workers - BusyWorkers < Ready.size() && Workers < MostRunning;
       ++Workers)
    Spawn([this] { work(); });
}

void Scheduler::work() {
  Lock Held(Mutex);
  while (!Ready.empty()) {
    const OperationRef Op = std::move(Ready.front());
    Ready.pop_front();
    ++BusyWorkers;
    Held.unlock();
    Op->Task();
    Held.lock();
    --BusyWorkers;
    satisfy(finish(Op));
    hireWorkers();
  }
  --Workers;
}

} // namespace cudasan::cpu
