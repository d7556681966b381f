// Tests that the depot's short cuts give the stack that unwinding would.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Support/HostCall.h"

#include <gtest/gtest.h>

namespace cudasan {
namespace {

[[gnu::noinline]] void expectTrueStack(CallDepot &Depot) {
  const CallSite Site = {"cudaLaunchKernel", __builtin_return_address(0)};
  EXPECT_EQ(Depot.capture(Site)->ReturnAddresses,
            HostCall::capture(Site).ReturnAddresses);
}

/// Each bit of \p Path chooses the call site in one frame.
[[gnu::noinline]] void descend(CallDepot &Depot, int Depth, uint64_t Path) {
  if (!Depth)
    expectTrueStack(Depot);
  else if (Path & 1)
    // NOLINTNEXTLINE(bugprone-branch-clone): the return addresses differ.
    descend(Depot, Depth - 1, Path >> 1);
  else
    descend(Depot, Depth - 1, Path >> 1);
}

TEST(CallDepot, StacksThatShareSomeFramesKeepTheirOwn) {
  CallDepot Depot;
  // The deepest are cut short.
  for (const int Depth : {3, 5, 2, 60, 55, 4, 44})
    for (uint64_t Path = 0; Path < 8; ++Path)
      descend(Depot, Depth, Path);
}

} // namespace
} // namespace cudasan
