// Tests what the host tells a kernel's bounded entry.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/BoundedEntries.h"

#include <gmock/gmock.h>
#include <random>

namespace cudasan {
namespace {

TEST(BoundedEntries, ARangeHoldsExactlyTheIndicesInBounds) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  auto Between = [&](int Low, int High) {
    return std::uniform_int_distribution(Low, High)(Random);
  };
  for (int Round = 0; Round < 2000; ++Round) {
    const bool IsSigned = Round % 2;
    const int Low = Between(-40, 40);
    const abi::RangeRequest Asked = {
        0, IsSigned ? abi::Operand::SignedIndex : abi::Operand::UnsignedIndex,
        Between(1, 24), Low, Low + Between(1, 32)};
    const abi::Bounds Object = {1000, 1000 + Between(0, 100)};
    const int64_t Root = Between(900, 1200);
    const abi::Range Allowed = abi::rangeOf(Asked, Root, Object);
    for (int Index = -300; Index < 300; ++Index) {
      const auto Bits = static_cast<uint32_t>(Index);
      const int64_t At =
          Root + (IsSigned ? Index : int64_t{Bits}) * Asked.Scale;
      ASSERT_EQ(Bits - static_cast<uint32_t>(Allowed.First) < Allowed.Count,
                At + Asked.Low >= Object.Begin && At + Asked.High <= Object.End)
          << "round " << Round << ", index " << Index;
    }
  }
}

TEST(BoundedEntries, AnEntryIsRefusedWhatItTakesForGranted) {
  BoundedEntry Entry;
  static_cast<abi::EntryHeader &>(Entry) = {abi::EntryKind::Whole, 0, 1, 1, 0};
  Entry.Roots = {{0, 0, 4}};
  Entry.Ranges = {{0, abi::Operand::UnsignedIndex, 1, 0, 1}};
  auto Suits = [&](GivenBounds Given) {
    return Entry.prepare(nullptr, 0, {Given}).has_value();
  };
  EXPECT_TRUE(Suits({4096, {4096, 8192}, true}));
  EXPECT_FALSE(Suits({4100, {4096, 8192}, false}));
  // The count of indices would wrap to none.
  EXPECT_FALSE(Suits({4096, {4096, int64_t{1} << 33}, true}));

  Entry.Kind = abi::EntryKind::Interior;
  EXPECT_TRUE(Suits({4100, {4096, 8192}, false}));
  EXPECT_FALSE(Suits({4102, {4096, 8192}, false}));
}

TEST(BoundedEntries, OnlyRootsThatAreReadMayShareAnAllocation) {
  BoundedEntry Entry;
  static_cast<abi::EntryHeader &>(Entry) = {abi::EntryKind::Apart, 0, 3, 0,
                                            /*WrittenRoots=*/0b100};
  Entry.Roots = {{0, 0, 4}, {1, 0, 4}, {2, 0, 4}};
  auto Suits = [&](const std::vector<GivenBounds> &Given) {
    return Entry.prepare(nullptr, 0, Given).has_value();
  };
  const GivenBounds First = {4096, {4096, 8192}, true, true},
                    InFirst = {5000, {4096, 8192}, false, true},
                    Second = {8192, {8192, 9000}, true, true},
                    Unknown = {20000, {20000, 30000}, false, false}, Null = {};
  EXPECT_TRUE(Suits({First, InFirst, Second}));
  EXPECT_TRUE(Suits({First, Null, Second}));
  EXPECT_FALSE(Suits({First, Second, InFirst}));
  EXPECT_FALSE(Suits({Unknown, First, Second}));
}

} // namespace
} // namespace cudasan
