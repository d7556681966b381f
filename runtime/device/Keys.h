// Hashes and times that tell one run of a kernel from another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_KEYS_H
#define CUDASAN_RUNTIME_DEVICE_KEYS_H

#include "cudasan/ABI/Core.h"

namespace cudasan::device {

constexpr uint64_t Mixer = 0x9E3779B97F4A7C15;

inline uint64_t mix(uint64_t Seed, uint64_t Word) {
  Seed = (Seed ^ Word) * Mixer;
  return (Seed ^ Seed >> 29) * Mixer;
}

/// A nonzero hash of \p Subject, such as a site, and the calls that led to it.
inline uint64_t keyOnPath(uint64_t Subject, uint64_t CallPath) {
  return (Subject + CallPath * Mixer) * Mixer | 1;
}

/// The seed of the keys of race cells and barrier meetings. \p Replay is from
/// abi::CheckerState::Replays, and \p Grid is `%gridid`.
inline uint64_t launchHash(uint64_t Replay, uint64_t Grid) {
  return mix(mix(0, Grid), Replay);
}

/// Later for a later graph launch, round of a while node, kernel and barrier,
/// in that order. A count that outgrows its field makes earlier hand-offs look
/// recent, which can only excuse a race.
///
///   Round 0:       graph launch:21  0           grid:26  barriers:16
///   Later rounds:  graph launch:21  1 round:12  grid:18  barriers:12
inline uint64_t momentOf(uint64_t Replay, uint64_t Grid, uint32_t Barriers) {
  auto Capped = [](uint32_t Count, unsigned Bits) -> uint64_t {
    return Count >> Bits ? (1U << Bits) - 1 : Count;
  };
  const uint32_t Round = Replay;
  return Replay >> 32 << 43 |
         (Round ? 1ULL << 42 | Capped(Round, 12) << 30 |
                      Grid % (1U << 18) << 12 | Capped(Barriers, 12)
                : Grid % (1U << 26) << 16 | Capped(Barriers, 16));
}

} // namespace cudasan::device

#endif
