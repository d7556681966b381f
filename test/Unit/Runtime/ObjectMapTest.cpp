// Tests an allocation's states, and what each context's kernels see of them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeDevice.h"
#include "host/Core/ProcessState.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

class Objects : public Test {
protected:
  std::shared_ptr<FakeGpu> open(ContextId Id) {
    const auto Gpu = std::make_shared<FakeGpu>();
    Context &New =
        Process.Contexts.try_emplace(Id, Id, openFakeDevice(Gpu), Options)
            .first->second;
    Module Code;
    Code.Contexts = {reinterpret_cast<uint64_t>(&Gpu->Module)};
    New.attach(Code, Process.Work);
    Map.contextOpened(New);
    return Gpu;
  }
  static Allocation block(uint64_t Size = 16, Source From = Source::Plain) {
    return {Base, Size, MemoryKind::Device, 1, nullptr, nullptr, From};
  }
  Ends seenBy(FakeGpu &Gpu) {
    Map.flush();
    for (const DeviceWork::Step &Each : Process.Work.take())
      Each.Unlocked();
    return Gpu.boundsAt(Base);
  }

  const HostCall Free = {"cudaFree", {}};
  const RuntimeOptions Options;
  ProcessState Process{Options};
  ObjectMap &Map = Process.Objects;
  const std::shared_ptr<FakeGpu> Owner = open(1), Peer = open(2);
};

TEST_F(Objects, KernelsSeeAFreeOnlyOnceItHasWaitedForThem) {
  const AllocationRef A = Map.add(block());
  for (const auto &[Next, Seen] : {std::pair(State::Freeing, live(Base, 16)),
                                   {State::Held, freed(Base, 16)},
                                   {State::Gone, Unknown}}) {
    Map.change(*A, Next, Next == State::Freeing ? &Free : nullptr);
    EXPECT_EQ(A->Now, Next);
    EXPECT_EQ(A->FreedBy, &Free);
    EXPECT_EQ(seenBy(*Owner), Seen);
    EXPECT_EQ(seenBy(*Peer), Seen);
  }
  EXPECT_EQ(Map.lookup(Base).Allocated, nullptr);
}

TEST_F(Objects, OnlyItsCellSaysWhatAStreamOrderedBlockIs) {
  const AllocationRef A = Map.addInOrder(block(16, Source::Pool));
  EXPECT_EQ(seenBy(*Owner), Unknown);
  *reinterpret_cast<abi::Bounds *>(A->cell()) = ShadowTable::entryFor(*A);
  for (const State Next : {State::FreedInStream, State::Held}) {
    Map.change(*A, Next, &Free);
    EXPECT_EQ(seenBy(*Owner), live(Base, 16));
    EXPECT_EQ(seenBy(*Peer), Unknown);
  }
  Map.change(*A, State::Gone);
  EXPECT_EQ(A->Life, nullptr);
  EXPECT_EQ(seenBy(*Owner), Unknown);
}

TEST_F(Objects, ABlockThatIsGivenACellLeavesOtherContexts) {
  const AllocationRef A = Map.add(block());
  EXPECT_EQ(seenBy(*Peer), live(Base, 16));
  ASSERT_TRUE(Map.giveCell(*A));
  EXPECT_EQ(seenBy(*Owner), live(Base, 16));
  EXPECT_EQ(seenBy(*Peer), Unknown);
}

TEST_F(Objects, OnlyTheSameBlockOfAPoolInheritsACell) {
  AllocationRef Last = Map.addInOrder(block(16, Source::Pool));
  for (const uint64_t Size : {32, 4096}) {
    const uint64_t Before = Last->cell();
    Map.change(*Last, State::FreedInStream, &Free);
    Map.change(*Last, State::HandedBack);
    const AllocationRef Old =
        std::exchange(Last, Map.addInOrder(block(Size, Source::Pool)));
    EXPECT_EQ(Old->Now, State::Gone);
    EXPECT_EQ(Last->cell() == Before, Size == 32);
  }
}

TEST_F(Objects, PaddingCountsAgainstTheBudgetWhileTheBlockIsLive) {
  const MemoryBudget &Budget = Process.Contexts.at(1).Budget;
  const uint64_t Whole = Budget.unspent();
  const AllocationRef A = Map.addInOrder(block(512, Source::Graph));
  EXPECT_EQ(Budget.unspent(), Whole - 512);
  Map.change(*A, State::FreedInStream, &Free);
  EXPECT_EQ(Budget.unspent(), Whole);
  Map.change(*A, State::Live);
  EXPECT_EQ(A->FreedBy, nullptr);
  EXPECT_EQ(Budget.unspent(), Whole - 512);
  Map.forget(*A);
  EXPECT_EQ(Budget.unspent(), Whole);
}

TEST_F(Objects, WithNoRoomForACellTheOldEntryStillGoes) {
  Map.add(block());
  Owner->Room = 0;
  EXPECT_EQ(Map.addInOrder(block(64, Source::Pool)), nullptr);
  EXPECT_EQ(seenBy(*Owner), Unknown);
}

using ObjectsDeathTest = Objects;

TEST_F(ObjectsDeathTest, AStateCannotBeSkippedOrRepeated) {
  const AllocationRef A = Map.add(block());
  for (const State Next : {State::Live, State::Held, State::HandedBack})
    EXPECT_DEATH(Map.change(*A, Next), "internal error");
  Map.change(*A, State::Gone);
  EXPECT_DEATH(Map.change(*A, State::Gone), "internal error");
}

} // namespace
} // namespace cudasan
