// Tests the search for the launch that faulted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeDevice.h"
#include "host/Core/StreamTable.h"

#include <gmock/gmock.h>
#include <memory>

using namespace testing;

namespace cudasan {
namespace {

class Launches : public Test {
protected:
  Launches() {
    Fault->KernelHash = Fault->ArgumentHash = 1;
    Fault->GridSize = Fault->BlockSize = {1, 1, 1};
  }

  /// Each comes from a stack of its own.
  LaunchRecord next(uint32_t Kernel = 1, uint32_t Arguments = 1,
                    uint32_t Threads = 1) {
    const HostCall &Call = Calls.emplace_back(HostCall{"", {Calls.size() + 1}});
    return {nullptr, Kernel, Arguments, {1, 1, 1}, {Threads, 1, 1}, &Call};
  }
  std::shared_ptr<Stream> stream(uintptr_t Number) {
    return Log.find(reinterpret_cast<void *>(8 + Number), {1, 1}, *Gpu);
  }
  void add(const std::shared_ptr<Stream> &In, const LaunchRecord &Launch) {
    Log.endLaunch(*In, Log.beginLaunch(In, &Launch), true, nullptr);
  }
  /// By the numbers of their stacks, from 1.
  std::vector<uint64_t> suspects() const {
    std::vector<uint64_t> Numbers;
    for (const LaunchRecord &Launch : Log.suspects(1, *Fault))
      Numbers.push_back(Launch.LaunchedBy->ReturnAddresses[0]);
    return Numbers;
  }

  std::unique_ptr<Device> Gpu = openFakeDevice(std::make_shared<FakeGpu>());
  StreamTable Log;
  std::deque<HostCall> Calls;
  std::unique_ptr<abi::FaultRecord> Fault =
      std::make_unique<abi::FaultRecord>();
};

TEST_F(Launches, TheKernelCountsMostThenArgumentsThenShape) {
  add(stream(1), next(2));
  EXPECT_THAT(suspects(), IsEmpty());
  add(stream(1), next(1, 2, 2));
  add(stream(1), next(1, 2, 1));
  EXPECT_THAT(suspects(), ElementsAre(3));
  add(stream(2), next(1, 1, 2));
  EXPECT_THAT(suspects(), ElementsAre(4));
}

TEST_F(Launches, ShapeDecidesWhereTheKernelIsUnknown) {
  Fault->KernelHash = 0;
  add(stream(1), next(2));
  add(stream(1), next(1, 1, 2));
  EXPECT_THAT(suspects(), ElementsAre(1));
}

TEST_F(Launches, EachStackAppearsOnceTheLatestFirst) {
  const LaunchRecord Repeated = next();
  add(stream(1), Repeated);
  add(stream(2), next());
  add(stream(1), Repeated);
  EXPECT_THAT(suspects(), ElementsAre(1, 2));
}

TEST_F(Launches, AWaitClearsOnlyWhatItWaitedFor) {
  Log.addToGraph(1, next());
  add(stream(1), next());
  add(stream(2), next());
  const uint64_t Began = Log.latest();
  add(stream(2), next());
  Log.streamFinished(*stream(2), Began);
  EXPECT_THAT(suspects(), ElementsAre(4, 2, 1));
  Log.contextFinished(1, Log.latest());
  EXPECT_THAT(suspects(), ElementsAre(1));
}

TEST_F(Launches, TheOldestGoWhenThereAreTooMany) {
  for (size_t I = 0; I <= StreamTable::MostPerStream; ++I)
    add(stream(0), next());
  EXPECT_EQ(suspects().back(), 2U);
  for (size_t I = 1; I <= StreamTable::MostBusyStreams; ++I)
    add(stream(I), next());
  // The older half of the streams has gone.
  EXPECT_EQ(suspects().size(), StreamTable::MostBusyStreams / 2 + 1);
  EXPECT_EQ(suspects().front(), Calls.size());
}

} // namespace
} // namespace cudasan
