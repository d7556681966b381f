// Tests the CPU device's table of memory, and the pages behind it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cpu/Api/Memory.h"

#include <gtest/gtest.h>

using namespace cudasan::cpu;

namespace {

constexpr uint64_t MiB = 1 << 20;

uint64_t address(const Region *R) {
  return reinterpret_cast<uint64_t>(R->Begin);
}

TEST(CpuMemory, FindsARegionByItsExactBytes) {
  Memory Known(MiB);
  Region *R = Known.allocate(100, Origin::Device);
  EXPECT_EQ(Known.containing(R->Begin + 99), R);
  EXPECT_EQ(Known.containing(R->Begin + 100), nullptr);
  EXPECT_EQ(Known.startingAt(R->Begin + 1), nullptr);
  EXPECT_EQ(Known.overlapping(R->Begin - 8, 9), R);
  EXPECT_EQ(Known.overlapping(R->Begin - 8, 8), nullptr);
  EXPECT_TRUE(R->reaches(R->Begin + 40, 60));
  EXPECT_FALSE(R->reaches(R->Begin + 40, 61));
}

TEST(CpuMemory, OnlyDeviceMemoryUsesUpTheTotal) {
  Memory Known(10 * MiB);
  const Region *Most = Known.allocate(9 * MiB, Origin::Device);
  EXPECT_EQ(Known.allocate(MiB + 1, Origin::Pool), nullptr);
  EXPECT_NE(Known.allocate(9 * MiB, Origin::Pinned), nullptr);
  EXPECT_EQ(Known.allocate(~uint64_t{0}, Origin::Managed), nullptr);
  EXPECT_EQ(Known.available(), MiB);
  Known.remove(*Most);
  EXPECT_EQ(Known.available(), 10 * MiB);
}

TEST(CpuMemory, AddressIsReusedOnlyOnceItsStorageIsDropped) {
  Memory Known(MiB);
  const Region *First = Known.allocate(1, Origin::Pool);
  const uint64_t Address = address(First), Id = First->Id;
  Arena::Storage Kept = Known.remove(*First);
  EXPECT_EQ(address(Known.allocate(1, Origin::Pool)), Address + 512);
  Kept = nullptr;
  const Region *Again = Known.allocate(1, Origin::Pool);
  EXPECT_EQ(address(Again), Address);
  EXPECT_NE(Again->Id, Id);
}

TEST(CpuMemory, LargeBlockCanBeReservedOnceItIsFreed) {
  Memory Known(10 * MiB);
  const Region *Large = Known.allocate(3 * MiB, Origin::Device);
  const uint64_t Address = address(Large);
  EXPECT_EQ(Address % (2 * MiB), 0U);
  const uint64_t Elsewhere = Arena::reserve(Address, 4 * MiB, 8 * MiB);
  EXPECT_NE(Elsewhere, Address);
  EXPECT_EQ(Elsewhere % (8 * MiB), 0U);
  Arena::unreserve(Elsewhere, 4 * MiB);
  Known.remove(*Large);
  EXPECT_EQ(Arena::reserve(Address, 4 * MiB, 2 * MiB), Address);
  EXPECT_NE(address(Known.allocate(3 * MiB, Origin::Device)), Address);
  Arena::unreserve(Address, 4 * MiB);
}

TEST(CpuMemory, EndOfAContextFreesOnlyItsOwn) {
  Memory Known(MiB);
  const int Ended = 0, Other = 0;
  for (const int *Owner : {&Ended, &Other, static_cast<const int *>(nullptr)}) {
    Region &New = *Known.allocate(1, Origin::Device);
    New.Owner = Owner;
    const char *Begin = New.Begin;
    Known.removeAllOf(&Ended);
    EXPECT_EQ(Known.containing(Begin) == nullptr, Owner == &Ended);
  }
}

TEST(CpuMemory, PhysicalMemoryCountsUntilItsLastReference) {
  Memory Known(6 * MiB);
  Arena::Storage First = Known.allocatePhysical(4 * MiB);
  EXPECT_EQ(Known.available(), 2 * MiB);
  EXPECT_EQ(Known.allocatePhysical(4 * MiB), nullptr);
  First = nullptr;
  EXPECT_EQ(Known.available(), 6 * MiB);
}

} // namespace
