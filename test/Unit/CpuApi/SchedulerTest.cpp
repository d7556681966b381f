// Tests the order in which operations run, with workers that the test starts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cpu/Api/Scheduler.h"

#include <gtest/gtest.h>
#include <thread>
#include <utility>

using namespace cudasan::cpu;

namespace {

class SchedulerTest : public testing::Test {
protected:
  Scheduler::Task log(char Name) {
    return [this, Name] { Log += Name; };
  }

  void runWorkers() {
    Held.unlock();
    while (!Hired.empty())
      for (const Scheduler::Task &Worker : std::exchange(Hired, {}))
        Worker();
    Held.lock();
  }

  std::mutex Mutex;
  Scheduler::Lock Held{Mutex};
  std::vector<Scheduler::Task> Hired;
  Scheduler Queue{Mutex, [this](Scheduler::Task Worker) {
                    Hired.push_back(std::move(Worker));
                  }};
  std::string Log;
};

TEST_F(SchedulerTest, WaitsForEveryDependency) {
  const OperationRef Late = Queue.prepare(log('b'), {});
  const OperationRef Last =
      Queue.add(log('c'), {Queue.add(log('a'), {nullptr}), Late});
  runWorkers();
  EXPECT_EQ(Log, "a");
  Queue.start(Late);
  runWorkers();
  EXPECT_EQ(Log, "abc");
  EXPECT_TRUE(isFinished(Last));
}

TEST_F(SchedulerTest, ChainNeedsOneWorker) {
  OperationRef Tail;
  for (const char Name : {'a', 'b', 'c'})
    Tail = Queue.add(log(Name), {Tail});
  ASSERT_EQ(Hired.size(), 1U);
  Held.unlock();
  Hired[0]();
  EXPECT_EQ(Log, "abc");
  EXPECT_EQ(Hired.size(), 1U);
}

TEST_F(SchedulerTest, EachReadyOperationGetsAWorkerUpToTheBound) {
  for (size_t Count = 1; Count <= 200; ++Count) {
    Queue.add(log('x'), {});
    ASSERT_EQ(Hired.size(), std::min(Count, Scheduler::MostRunning));
  }
  runWorkers();
  EXPECT_EQ(Log.size(), 200U);
}

TEST_F(SchedulerTest, LongChainOfMarkersFinishesWithoutRecursion) {
  const OperationRef Head = Queue.prepare(nullptr, {});
  OperationRef Tail = Head;
  for (int I = 0; I < 100'000; ++I)
    Tail = Queue.add(nullptr, {Tail});
  EXPECT_FALSE(isFinished(Tail));
  Queue.start(Head);
  EXPECT_TRUE(isFinished(Tail));
  EXPECT_TRUE(Hired.empty());
}

TEST_F(SchedulerTest, EverythingLeavesOutLaterOperations) {
  Queue.add(log('a'), {});
  const OperationRef All = Queue.afterEverything();
  Queue.prepare(log('b'), {});
  EXPECT_FALSE(isFinished(All));
  runWorkers();
  EXPECT_TRUE(isFinished(All));
}

TEST_F(SchedulerTest, CallerRunsItsOperationInTurn) {
  const OperationRef Own = Queue.prepare(log('b'), {Queue.add(log('a'), {})});
  Queue.add(log('c'), {Own});
  std::thread Worker(std::exchange(Hired, {}).at(0));
  Queue.runHere(Own, Held);
  EXPECT_EQ(Log, "ab");
  runWorkers();
  Held.unlock();
  Worker.join();
  EXPECT_EQ(Log, "abc");
}

} // namespace
