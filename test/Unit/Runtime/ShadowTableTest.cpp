// Tests the shadow, as the device's own lookups read it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/ShadowTable.h"
#include "FakeDevice.h"

#include <gmock/gmock.h>
#include <list>
#include <random>

using namespace testing;

namespace cudasan {
namespace {

class Shadow : public Test {
protected:
  Shadow() {
    Table.describe(Gpu->Module);
    flush();
  }

  void flush() {
    Table.flush();
    Driver->finishWrites();
  }

  bool convicts(uint64_t Root) const {
    return device::isFinal<HostMemory>(
        Gpu->Module, device::lookUp<HostMemory>(Gpu->Module, Root), Root);
  }

  /// The entry itself, with no reader's comparison.
  Ends entryAt(uint64_t Address) const {
    return span(device::entryAt<HostMemory>(Gpu->Module, Address));
  }
  static Ends span(abi::Bounds Entry) { return {Entry.Begin, Entry.End}; }
  static Ends entryFor(const Allocation &A) {
    return span(ShadowTable::entryFor(A));
  }
  static void link(Allocation &A, const abi::Bounds &To) {
    A.Life = std::make_shared<StreamLife>(StreamLife{
        std::make_shared<Cell>(nullptr, reinterpret_cast<uint64_t>(&To))});
  }
  static Allocation unpadded(uint64_t Begin, uint64_t Size) {
    Allocation A = {Begin, Size};
    A.IsPadded = false;
    return A;
  }

  std::shared_ptr<FakeGpu> Gpu = std::make_shared<FakeGpu>();
  std::unique_ptr<Device> Driver = openFakeDevice(Gpu);
  MemoryBudget Budget{128 * MB};
  ShadowTable Table{*Driver, Budget};
};

TEST_F(Shadow, StartsWithOnlyNull) {
  EXPECT_EQ(Gpu->boundsAt(8), freed(0, abi::NullLimit));
  EXPECT_EQ(Gpu->boundsAt(abi::NullLimit + 512), Unknown);
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  EXPECT_EQ(Gpu->boundsAt(~uint64_t{0}), Unknown);
}

TEST_F(Shadow, ChangesLandAtTheFlush) {
  Table.set({Base, 4});
  EXPECT_EQ(Gpu->boundsAt(Base), Unknown);
  flush();
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 4));
}

TEST_F(Shadow, OnlyABaseConvictsUnlessOriginsAreStrict) {
  Table.set({Base, 16});
  flush();
  EXPECT_TRUE(convicts(Base));
  EXPECT_FALSE(convicts(Base + 4));
  Gpu->Module.StrictMask = ~uint64_t{0};
  EXPECT_TRUE(convicts(Base + 16));
  EXPECT_FALSE(convicts(Base + 17));
}

TEST_F(Shadow, ARunningKernelKeepsItsObjectWhileThePageIsSplit) {
  Table.set({Base, 4});
  flush();
  Table.set({Base + 512, 4});
  Driver->finishWrites();
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 4));
  flush();
  EXPECT_EQ(Gpu->boundsAt(Base), live(Base, 4));
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base + 512, 4));
}

TEST_F(Shadow, ObjectsWithNoRoomStayUnknown) {
  Gpu->Room = 0;
  constexpr uint64_t Pages = 64;
  for (uint64_t Page = Base; Page < Base + Pages * 2 * MB; Page += 2 * MB) {
    Table.set({Page, 4});
    Table.set({Page + 512, 4});
  }
  flush();
  const uint64_t Last = Base + (Pages - 1) * 2 * MB;
  EXPECT_EQ(Gpu->boundsAt(Base + 512), live(Base + 512, 4));
  EXPECT_EQ(Gpu->boundsAt(Last), live(Last, 4));
  EXPECT_EQ(Gpu->boundsAt(Last + 512), Unknown);
  EXPECT_FALSE(convicts(Last + 512));
}

TEST_F(Shadow, AgreesWithAListOfAllocations) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 Random(1);
  // The arena straddles two regions.
  constexpr uint64_t ArenaSize = 64 * MB, Arena = Base - ArenaSize / 2;
  std::vector<Allocation> Model;
  auto Expected = [&](uint64_t Address) {
    for (const Allocation &A : Model)
      if (A.Begin <= Address && Address < A.paddedEnd())
        return (A.isLive() ? live : freed)(A.Begin, A.Size);
    return Unknown;
  };

  for (int Step = 0; Step < 3000; ++Step) {
    Allocation A = {Arena + Random() % ArenaSize / 512 * 512,
                    1 + Random() % (uint64_t{1} << Random() % 24)};
    const auto Met =
        std::find_if(Model.begin(), Model.end(), [&](const Allocation &B) {
          return A.Begin < B.paddedEnd() && B.Begin < A.paddedEnd();
        });
    if (Met == Model.end()) {
      Table.set(Model.emplace_back(A));
    } else if (A = *Met; A.isLive()) {
      Met->Now = State::Held;
      Table.set(*Met);
    } else {
      Table.erase(A);
      Model.erase(Met);
    }
    if (Random() % 3 == 0)
      continue;
    flush();
    for (const Allocation &B :
         {A, Model.empty() ? A : Model[Random() % Model.size()]})
      for (const uint64_t At :
           {B.Begin - 1, B.Begin, B.Begin + Random() % B.Size, B.end(),
            B.paddedEnd() - 1, B.paddedEnd(), Arena + Random() % ArenaSize}) {
        const Ends Wanted = Expected(At);
        ASSERT_EQ(Gpu->boundsAt(At), Wanted) << "step " << Step;
        ASSERT_EQ(convicts(At), At == Wanted.first && At < Wanted.second)
            << "step " << Step;
      }
  }
}

TEST_F(Shadow, UnpaddedObjectsAreExactToTheByte) {
  Table.set(unpadded(Base + 3, 10));
  Table.set(unpadded(Base + 13, 1));
  flush();
  EXPECT_EQ(entryAt(Base + 2), Ends());
  EXPECT_EQ(entryAt(Base + 12),
            Ends(Base + 3, (Base + 13) | abi::UnpaddedFlag));
  EXPECT_EQ(entryAt(Base + 13).first, Base + 13);
  EXPECT_EQ(entryAt(Base + 14), Ends());
}

TEST_F(Shadow, OnlyTheOwnerReadsACell) {
  abi::Bounds Cell = {1, 2};
  Allocation A = {Base, 4, MemoryKind::Device, 7};
  link(A, Cell);
  Table.set(A, 8);
  flush();
  EXPECT_EQ(entryAt(Base), live(Base, 4));
  Table.set(A, 7);
  flush();
  EXPECT_EQ(entryAt(Base + 511), Ends(1, 2));
  EXPECT_EQ(entryAt(Base + 512), Ends());
  Cell = {3, 4};
  EXPECT_EQ(entryAt(Base), Ends(3, 4));
  Table.erase(A);
  flush();
  EXPECT_EQ(entryAt(Base), Ends());
}

TEST_F(Shadow, WithNoRoomALiveObjectIsNotLeftUnderADeadOne) {
  Allocation Dead = unpadded(Base, 256 * MB);
  Dead.Now = State::Held;
  Table.set(Dead);
  Gpu->Room = 0;
  for (uint64_t At = Base; At < Dead.end(); At += 2 * MB)
    Table.set(unpadded(At, 4));
  flush();
  EXPECT_EQ(entryAt(Base), entryFor(unpadded(Base, 4)));
  EXPECT_EQ(entryAt(Dead.end() - 2 * MB), Ends());
}

TEST_F(Shadow, TablesAreReusedOnceNoKernelCanBeReadingThem) {
  auto ChunksAfterChurn = [&](uint64_t Rounds, bool KernelsEnd) {
    for (uint64_t Round = 0; Round < Rounds; ++Round) {
      const Allocation A = unpadded(Base + Round % 4096 * 512, 16);
      Table.set(A);
      flush();
      Table.erase(A);
      flush();
      if (KernelsEnd)
        Table.kernelsEnded(Table.mark());
    }
    return Gpu->Memory.size();
  };
  constexpr size_t Most = ShadowTable::MostWaitingBytes;
  EXPECT_EQ(ChunksAfterChurn(8192, true), 1U);
  EXPECT_EQ(ChunksAfterChurn(Most / 512 + 8192, false), 1 + Most / (2 * MB));
}

/// Objects of every kind are laid over one another.
TEST_F(Shadow, AgreesWithAMapOfBytes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 Random(2);
  // The arena straddles two regions, inside one padded slab.
  constexpr uint64_t ArenaSize = 8 * MB, Arena = Base - ArenaSize / 2;
  const Allocation Slab = {Arena - 512, ArenaSize + 1024};
  Table.set(Slab);
  flush();
  std::map<uint64_t, Ends> FromByte = {{0, entryFor(Slab)}};
  auto Expected = [&](uint64_t At) {
    return std::prev(FromByte.upper_bound(At))->second;
  };
  std::list<abi::Bounds> Cells;

  for (int Step = 0; Step < 3000; ++Step) {
    const uint64_t Reach = 2 << Random() % 22, Unit = 1 << Random() % 10;
    const uint64_t Begin = (Base - Reach / 2 + Random() % Reach) / Unit * Unit;
    Allocation A = unpadded(Begin, 1 + Random() % (2 << Random() % 21));
    A.Now = Random() % 2 ? State::Held : State::Live;
    if (Random() % 3 == 0)
      link(A, Cells.emplace_back(ShadowTable::entryFor(A)));
    const bool Erases = Random() % 4 == 0;

    std::map<uint64_t, Ends> Before;
    for (const uint64_t At :
         {Begin - 1, Begin, Begin + Random() % A.Size, A.end() - 1, A.end(),
          Base - 64 + Random() % 128, Arena + Random() % ArenaSize})
      Before[At] = Expected(At);
    const Ends After = Expected(A.end());
    FromByte.erase(FromByte.lower_bound(Begin), FromByte.upper_bound(A.end()));
    FromByte[Begin] = Erases ? Ends() : entryFor(A);
    FromByte[A.end()] = After;

    Erases ? Table.erase(A) : Table.set(A, A.Owner);
    flush();
    Table.kernelsEnded(Table.mark());
    for (const auto &[At, Old] : Before)
      ASSERT_EQ(entryAt(At), Expected(At)) << "step " << Step;
  }
  Table.erase(Slab);
  flush();
  for (const auto &[At, Entry] : FromByte)
    ASSERT_EQ(entryAt(std::max(At, Arena)), Ends());
}

} // namespace
} // namespace cudasan
