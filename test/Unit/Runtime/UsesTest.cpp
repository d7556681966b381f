// Tests what is made of a launch's arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/Uses.h"
#include "FakeDevice.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

class Arguments : public Test {
protected:
  /// The kernel is certain to use its first argument, and not its second.
  bool isCertain(uint64_t Used, uint64_t Beside) {
    AllocationTable Known;
    Known.insert({Base, 1000});
    Known.insert({Base + 1536, 1000});
    describe({0, 0, 0, {}, {8, 8}}).Uses = {{0, 0, {}}};
    void *Each[] = {&Used, &Beside};
    Launch.Arguments = Each;
    const std::vector<Use> Uses =
        LaunchArguments(Launched, Launch, *Gpu).uses({}, Known);
    EXPECT_THAT(Uses, Contains(Field(&Use::IsCertain, true)).Times(Le(1)));
    return Uses.at(0).IsCertain;
  }
  KernelDescription &describe(abi::KernelInfo Info) {
    return Launched.Checks.emplace(KernelDescription{Info, {}, {}});
  }
  uint32_t hash() {
    return LaunchArguments(Launched, Launch, *Gpu).record(nullptr).ArgumentHash;
  }

  std::unique_ptr<Device> Gpu = openFakeDevice(std::make_shared<FakeGpu>());
  Kernel Launched = {nullptr, nullptr};
  KernelLaunch Launch = {nullptr, {1, 1, 1}, {1, 1, 1}, 0, nullptr};
};

TEST_F(Arguments, APointerThatMayBeBiasedIsNotCertain) {
  EXPECT_TRUE(isCertain(Base, 0));
  EXPECT_FALSE(isCertain(Base + 8, 0));
  EXPECT_TRUE(isCertain(Base + 8, Base + 1536));
  EXPECT_FALSE(isCertain(Base + 1532, Base + 1536));
  EXPECT_TRUE(isCertain(Base + 1540, 0));
}

TEST_F(Arguments, TheHashCoversOnlyTheLeadingBytes) {
  describe({0, 0, 0, {}, {5, 0, 1}});
  EXPECT_EQ(hash(), 0U);
  uint8_t Bytes[] = {1, 0, 0, 2, 3, 99};
  void *const Each[] = {Bytes, nullptr, Bytes};
  Launch.Arguments = Each;
  EXPECT_EQ(hash(),
            abi::hashStep(abi::hashStep(abi::hashStep(0, 0x02000001), 3), 1));
}

TEST_F(Arguments, APackedBufferIsTakenApart) {
  describe({0, 0, 0, {}, {8}});
  Launch.PackedArguments = reinterpret_cast<const char *>(&Base);
  EXPECT_THAT(LaunchArguments(Launched, Launch, *Gpu).pointers(),
              ElementsAre(Base));
}

} // namespace
} // namespace cudasan
