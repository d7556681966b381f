// Tests the search for the launch that faulted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/LaunchLog.h"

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

  /// Numbered from 1, each from a stack of its own.
  LaunchRecord next(uint32_t Kernel = 1, uint32_t Arguments = 1,
                    uint32_t Threads = 1) {
    const HostCall &Call = Calls.emplace_back();
    return {nullptr,         Kernel, Arguments,   {1, 1, 1},
            {Threads, 1, 1}, &Call,  Calls.size()};
  }
  static void *stream(uintptr_t Number) {
    return reinterpret_cast<void *>(Number);
  }
  std::vector<uint64_t> suspects() const {
    std::vector<uint64_t> Numbers;
    for (const LaunchRecord &Launch : Log.suspects(*Fault))
      Numbers.push_back(Launch.Sequence);
    return Numbers;
  }

  LaunchLog Log;
  std::deque<HostCall> Calls;
  std::unique_ptr<abi::FaultRecord> Fault =
      std::make_unique<abi::FaultRecord>();
};

TEST_F(Launches, TheKernelCountsMostThenArgumentsThenShape) {
  Log.add(stream(1), next(2));
  EXPECT_THAT(suspects(), IsEmpty());
  Log.add(stream(1), next(1, 2, 2));
  Log.add(stream(1), next(1, 2, 1));
  EXPECT_THAT(suspects(), ElementsAre(3));
  Log.add(stream(2), next(1, 1, 2));
  EXPECT_THAT(suspects(), ElementsAre(4));
}

TEST_F(Launches, ShapeDecidesWhereTheKernelIsUnknown) {
  Fault->KernelHash = 0;
  Log.add(stream(1), next(2));
  Log.add(stream(1), next(1, 1, 2));
  EXPECT_THAT(suspects(), ElementsAre(1));
}

TEST_F(Launches, EachStackAppearsOnceTheLatestFirst) {
  LaunchRecord Repeated = next();
  Log.add(stream(1), Repeated);
  Log.add(stream(2), next());
  Repeated.Sequence = 3;
  Log.add(stream(1), Repeated);
  EXPECT_THAT(suspects(), ElementsAre(3, 2));
}

TEST_F(Launches, AWaitClearsOnlyWhatItWaitedFor) {
  Log.addToGraph(next());
  Log.add(stream(1), next());
  Log.add(stream(2), next());
  Log.add(stream(2), next());
  Log.completed(3, stream(2));
  EXPECT_THAT(suspects(), ElementsAre(4, 2, 1));
  Log.completed(4, std::nullopt);
  EXPECT_THAT(suspects(), ElementsAre(1));
}

TEST_F(Launches, TheOldestGoWhenThereAreTooMany) {
  for (size_t I = 0; I <= LaunchLog::MostPerStream; ++I)
    Log.add(stream(0), next());
  EXPECT_EQ(suspects().back(), 2U);
  for (size_t I = 1; I <= LaunchLog::MostStreams; ++I)
    Log.add(stream(I), next());
  EXPECT_EQ(suspects().size(), LaunchLog::MostStreams);
}

TEST(ArgumentHash, CoversOnlyTheLeadingBytes) {
  const abi::KernelInfo Kernel = {0, 0, 0, {}, {5, 0, 1}};
  uint8_t Bytes[] = {1, 0, 0, 2, 3, 99};
  void *const Arguments[] = {Bytes, nullptr, Bytes};
  EXPECT_EQ(hashArguments(Kernel, Arguments),
            abi::hashStep(abi::hashStep(abi::hashStep(0, 0x02000001), 3), 1));
  EXPECT_EQ(hashArguments(Kernel, nullptr), 0U);
}

} // namespace
} // namespace cudasan
