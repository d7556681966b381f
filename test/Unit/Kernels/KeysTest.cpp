// Tests that the checkers tell apart graph launches and a while node's rounds.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/Keys.h"

#include <gtest/gtest.h>
#include <set>

namespace cudasan::device {
namespace {

constexpr uint64_t replay(uint64_t Launch, uint32_t Round) {
  return Launch << 32 | Round;
}

TEST(Keys, EitherHalfOfTheReplayCountChangesTheKey) {
  // A race cell keeps only the upper bits of its key.
  constexpr unsigned DroppedBits = 24, Count = 200;
  std::set<uint64_t> Keys;
  for (uint32_t Launch = 0; Launch < Count; ++Launch)
    for (uint32_t Round = 0; Round < Count; ++Round)
      Keys.insert(mix(launchHash(replay(Launch, Round), 5), 0) >> DroppedBits);
  EXPECT_EQ(Keys.size(), Count * Count);
}

TEST(Keys, AHandOffOfAnEarlierRunIsEarlier) {
  const uint64_t InOrder[] = {
      replay(0, 0), replay(1, 0),    replay(1, 1),
      replay(1, 2), replay(1, 4000), replay(1, ~0U),
      replay(2, 0), replay(2, 1),    replay(1 << 20, 0)};
  for (size_t I = 1; I < std::size(InOrder); ++I)
    EXPECT_LT(momentOf(InOrder[I - 1], ~0ULL, ~0U), momentOf(InOrder[I], 0, 0))
        << I;
}

TEST(Keys, WithinARunKernelsAndThenBarriersGiveTheOrder) {
  for (const uint64_t Replay : {replay(3, 0), replay(3, 7)}) {
    EXPECT_LT(momentOf(Replay, 9, ~0U), momentOf(Replay, 10, 0));
    EXPECT_LT(momentOf(Replay, 9, 4000), momentOf(Replay, 9, 4001));
    EXPECT_LE(momentOf(Replay, 9, 65535), momentOf(Replay, 9, 65536));
  }
}

} // namespace
} // namespace cudasan::device
