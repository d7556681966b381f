// Tests the lookup of allocations by address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/AllocationTable.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

TEST(AllocationTable, AnAllocationOwnsItsPadding) {
  AllocationTable Table;
  Table.insert({1024, 480});
  Table.insert({4096, 481});
  for (const uint64_t Inside : {1024, 1504, 1535, 4096, 5119})
    EXPECT_NE(Table.containing(Inside), nullptr) << Inside;
  for (const uint64_t Outside : {0, 1023, 1536, 4095, 5120})
    EXPECT_EQ(Table.containing(Outside), nullptr) << Outside;
}

TEST(AllocationTable, ARangeFindsItsLastAllocation) {
  AllocationTable Table;
  Table.insert({1024, 4});
  Table.insert({2048, 4});
  EXPECT_EQ(Table.overlapping(0, 2049), Table.containing(2048));
  EXPECT_EQ(Table.overlapping(0, 2048), Table.containing(1024));
  EXPECT_EQ(Table.overlapping(1536, 2048), nullptr);
  EXPECT_EQ(Table.after(1024), Table.containing(2048));
  EXPECT_EQ(Table.after(2048), nullptr);
  Table.erase(1024);
  EXPECT_EQ(Table.overlapping(0, 2048), nullptr);
}

} // namespace
} // namespace cudasan
