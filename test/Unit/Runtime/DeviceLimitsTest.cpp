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

// Setting a limit waits for running kernels, which a launch must not do.
TEST_F(SessionLimits, TheyAreRaisedWhenAKernelIsLoaded) {
  Gpu->Kernel.Info.Flags =
      abi::KernelInfo::Recurses | abi::KernelInfo::UsesHeap;
  Gpu->Variables[abi::StackGrowthPrefix + std::to_string(3)];
  loadKernel();
  EXPECT_EQ(Gpu->StackLimit, 3 * 1024U + 8240);
  EXPECT_EQ(Gpu->HeapLimit, 32 * MB);
  launch();
  EXPECT_EQ(Gpu->LimitsSet, 2);
}

TEST_F(SessionLimits, UnderEagerLoadingTheFirstKernelRaisesThemForAll) {
  for (const bool IsEager : {false, true}) {
    start("");
    Gpu->LoadsEagerly = IsEager;
    Gpu->Variables[abi::StackGrowthPrefix + std::to_string(3)];
    launch();
    EXPECT_EQ(Gpu->StackLimit, IsEager ? 3 * 1024U + 8240 : 1024U);
  }
}

TEST_F(SessionLimits, TheProgramReadsWhatItHasSet) {
  Gpu->Kernel.Info.Flags =
      abi::KernelInfo::Recurses | abi::KernelInfo::UsesHeap;
  loadKernel();
  EXPECT_EQ(Tested->limitAsSet(DeviceLimit::Stack, Gpu->StackLimit), 1024U);
  EXPECT_EQ(Tested->limitAsSet(DeviceLimit::Heap, Gpu->HeapLimit), 8 * MB);

  // Even the very value that stood in for the program's is raised again.
  Tested->limitWasSet(DeviceLimit::Heap);
  EXPECT_EQ(Gpu->HeapLimit, 96 * MB);
  EXPECT_EQ(Tested->limitAsSet(DeviceLimit::Heap, Gpu->HeapLimit), 32 * MB);
  Gpu->StackLimit = 4096;
  Tested->limitWasSet(DeviceLimit::Stack);
  EXPECT_EQ(Gpu->StackLimit, 8 * 4096U + 8240);
  EXPECT_EQ(Tested->limitAsSet(DeviceLimit::Stack, Gpu->StackLimit), 4096U);

  Gpu->LimitsSet = 0;
  launch();
  EXPECT_EQ(Gpu->LimitsSet, 0);
}

// With the program's limit, the larger frames could overflow the stack.
TEST_F(SessionLimits, ALaunchThatRanOutOfMemoryKeepsTheStackThatItNeeds) {
  Gpu->Kernel.Info.Flags = abi::KernelInfo::Recurses;
  loadKernel();
  std::vector<size_t> AtEachTry;
  Launch Starved = {&Stream};
  Starved.Result = OutOfMemory;
  Starved.Meanwhile = [&] { AtEachTry.push_back(Gpu->StackLimit); };
  launch(Starved);
  EXPECT_THAT(AtEachTry, AllOf(SizeIs(Gt(1)), Each(Gt(1024))));
}

TEST_F(SessionLimits, AModuleWithAnUncheckedHeapEndsItsTracking) {
  Gpu->Kernel.Info.Flags = abi::KernelInfo::UsesHeap;
  launch();
  EXPECT_NE(Gpu->state().Heap.Cells, 0U);
  Tested->codeUnloaded(nullptr);
  Gpu->Variables[abi::UncheckedHeapName];
  launch();
  EXPECT_EQ(Gpu->state().Heap.Cells, 0U);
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
