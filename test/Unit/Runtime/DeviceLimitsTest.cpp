// Tests how the stack and heap limits follow the program's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/DeviceLimits.h"
#include "SessionFixture.h"

namespace cudasan {
namespace {

struct Limits : testing::Test {
  std::shared_ptr<FakeGpu> Gpu = std::make_shared<FakeGpu>();
  abi::HeapState Heap = {};
  DeviceLimits Tested{openFakeDevice(Gpu), reinterpret_cast<uint64_t>(&Heap)};
};

TEST_F(Limits, TheLargestGrowthAppliesToTheProgramsLimit) {
  Tested.meet({});
  EXPECT_EQ(Gpu->StackLimit, 1024U);
  Tested.meet({3});
  Tested.meet({5});
  Tested.meet({2});
  EXPECT_EQ(Gpu->StackLimit, 5 * 1024U + 8240);
  Gpu->StackLimit = 16384;
  Tested.meet({});
  EXPECT_EQ(Gpu->StackLimit, 5 * 16384U + 8240);
}

TEST_F(Limits, ItGrowsAsFarAsMemoryAllows) {
  Gpu->StackLimit = 16384;
  Gpu->MostStack = 40000;
  Tested.meet({8});
  EXPECT_GT(Gpu->StackLimit, 32768U);
}

TEST_F(Limits, MemoryIsGivenBackUntilTheNextLaunch) {
  Tested.meet({4});
  Tested.giveMemoryBack();
  EXPECT_EQ(Gpu->StackLimit, 1024U);
  Tested.meet({4});
  EXPECT_EQ(Gpu->StackLimit, 4 * 1024U + 8240);
}

TEST_F(Limits, HeapTrackingUsesOnlyTheRoomThatItAdds) {
  Tested.meet({0, /*TracksHeap=*/true});
  EXPECT_EQ(Gpu->HeapLimit, 32 * MB);
  EXPECT_EQ(Heap.RoomForBlocks + Heap.RoomForQuarantine, 24 * MB);
  EXPECT_EQ(Heap.CellCount, 32 * MB >> abi::HeapCellShift);
}

using SessionLimits = SessionFixture;

TEST_F(SessionLimits, RecursionRaisesEachStackLimitOnce) {
  Gpu->Kernel.Info.Flags = abi::KernelInfo::Recurses;
  launch();
  launch();
  EXPECT_EQ(Gpu->StackLimit, 8 * 1024U + 8240);
  Gpu->StackLimit = 16384;
  launch();
  EXPECT_EQ(Gpu->StackLimit, 8 * 16384U + 8240);
}

TEST(RecursionAcrossFiles, OnlyACircleCounts) {
  std::map<std::string, std::string> Calls = {
      {"kernel", "a\nb\n"}, {"a", "c\n"}, {"b", "c\n"}};
  const auto CalleesOf = [&](const std::string &Name) { return Calls[Name]; };
  EXPECT_FALSE(recursesAcrossFiles("kernel", CalleesOf));
  Calls["c"] = "b\n";
  EXPECT_TRUE(recursesAcrossFiles("kernel", CalleesOf));
}

} // namespace
} // namespace cudasan
