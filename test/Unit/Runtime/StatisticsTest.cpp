// Tests the text of print_stats=1.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/Statistics.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

TEST(Statistics, ListKernelsAndSumContexts) {
  Statistics Stats;
  Stats.Kernels["_Z1aPi"] = {0, 5, 2, {1, 0, 3}, {}};
  Stats.Kernels["b"] = {0, 1, 0, {}, {}};
  Stats.Kernels["c"] = std::nullopt;
  Stats.UnknownChecks = {{1, 10}, {2, 5}};
  Stats.UnpaddedAllocations = 2;
  Stats.UnjudgedOrders = 3;
  EXPECT_EQ(Stats.render(), R"(CudaSanitizer statistics:
  a(int*): 5 checked, 2 proven safe, 4 unchecked (1 inline PTX, 3 ignored)
  b: 1 checked, 0 proven safe, 0 unchecked
  c: not instrumented
  15 checks met memory of unknown bounds
  2 allocations went without padding, for want of memory
  3 uses looked unordered, but unchecked code may have ordered them
)");
}

} // namespace
} // namespace cudasan
