// How the stack limit follows the program's, and what counts as a recursion.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/StackLimit.h"
#include "FakeDevice.h"

#include <gtest/gtest.h>

namespace cudasan {
namespace {

struct StackLimits : testing::Test {
  std::shared_ptr<FakeGpu> Gpu = std::make_shared<FakeGpu>();
  FakeDevice Device{Gpu};
  StackLimit Tested{Device};
};

TEST_F(StackLimits, TheLargestGrowthAppliesToTheProgramsLimit) {
  Tested.regrow();
  EXPECT_EQ(Gpu->StackLimit, 1024U);
  Tested.grow(3);
  Tested.grow(5);
  Tested.grow(2);
  EXPECT_EQ(Gpu->StackLimit, 5 * 1024U + 8240);
  Gpu->StackLimit = 16384;
  Tested.regrow();
  EXPECT_EQ(Gpu->StackLimit, 5 * 16384U + 8240);
}

TEST_F(StackLimits, ItGrowsAsFarAsMemoryAllows) {
  Gpu->StackLimit = 16384;
  Gpu->MostStack = 40000;
  Tested.grow(8);
  EXPECT_GT(Gpu->StackLimit, 32768U);
}

TEST_F(StackLimits, MemoryIsGivenBackUntilTheNextLaunch) {
  Tested.grow(4);
  Tested.giveMemoryBack();
  EXPECT_EQ(Gpu->StackLimit, 1024U);
  Tested.grow(4);
  EXPECT_EQ(Gpu->StackLimit, 4 * 1024U + 8240);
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
