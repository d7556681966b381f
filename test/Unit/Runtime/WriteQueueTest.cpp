// Tests the order in which noted writes reach the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Device/WriteQueue.h"
#include "FakeGpu.h"

#include <future>
#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

class NotedWrites : public Test {
protected:
  void finish() {
    Tested.finish([&](const std::vector<WriteQueue::Write> &Batch) {
      Sending.pass();
      Batches.emplace_back();
      for (const WriteQueue::Write &Each : Batch)
        Batches.back().push_back(Each.To);
    });
  }

  WriteQueue Tested;
  Stall Sending;
  std::vector<std::vector<uint64_t>> Batches;
};

TEST_F(NotedWrites, AreSentOnceInOneBatchAndInOrder) {
  Sending.open();
  EXPECT_TRUE(Tested.isFinished());
  Tested.add({2, "a"});
  Tested.add({1, "", 4});
  EXPECT_FALSE(Tested.isFinished());
  finish();
  finish();
  EXPECT_TRUE(Tested.isFinished());
  EXPECT_THAT(Batches, ElementsAre(ElementsAre(2, 1)));
}

TEST_F(NotedWrites, AreUnfinishedForAllThreadsUntilTheyHaveLanded) {
  Tested.add({1, "a"});
  auto First = std::async(std::launch::async, [&] { finish(); });
  EXPECT_TRUE(Sending.awaitThread());
  EXPECT_FALSE(Tested.isFinished());
  auto Second = std::async(std::launch::async, [&] { finish(); });
  EXPECT_EQ(Second.wait_for(std::chrono::milliseconds(50)),
            std::future_status::timeout);
  // This does not wait for the sender, and does not overtake it.
  Tested.add({2, "b"});
  Sending.open();
  First.get();
  Second.get();
  finish();
  EXPECT_THAT(Batches, ElementsAre(ElementsAre(1), ElementsAre(2)));
}

} // namespace
} // namespace cudasan
