// The part of the ABI for hand-offs: order between threads that comes from
// fences, flags, locks, mbarriers and named barriers. The design is in
// runtime/device/Handoffs/Knowledge.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_HANDOFFS_H
#define CUDASAN_ABI_HANDOFFS_H

#include "cudasan/ABI/Core.h"

namespace cudasan::abi {

/// Read and written in one piece.
struct alignas(16) Cell {
  uint64_t Key, Contents;
};
static_assert(sizeof(Cell) == 16);

/// The part that an instruction may play in a hand-off.
enum Handoff : uint8_t {
  Acquires, ///< Reads what may be a flag, or waits at a barrier object.
  Signals,  ///< Writes what may be a flag.
  /// Releases the thread's earlier accesses, with any scope.
  ReleasesToBlock,
  /// The same, with a scope wider than the block.
  ReleasesToDevice,
  /// HandoffTables::Summaries has those above.
  SummarizedHandoffs,
  /// The release goes with every later write of a flag, as a fence's does.
  Fences = SummarizedHandoffs,
  /// The release goes only to the barrier that the instruction arrives at.
  Arrives,
};

/// The threads to which a release makes earlier accesses visible.
enum class Scope : uint8_t { Block, Cluster, Device };

/// What the two threads of a hand-off both use.
enum class Channel : uint8_t {
  None,
  Memory, ///< A flag or an mbarrier, at the instruction's address.
  NamedBarrier,
  ClusterBarrier,
  Unknown,
};

/// The pass reserves this much of a thread's stack in a kernel with hand-offs.
constexpr size_t KnowledgeSize = 288;

/// The releases that have reached one channel.
struct alignas(16) ChannelClock {
  static constexpr unsigned MostInherited = 9;

  /// The latest launch that has used it.
  uint64_t Moment;
  /// The latest release on the channel itself.
  uint64_t Own;
  /// What the releasing threads knew of other channels.
  uint64_t Inherited[MostInherited];
  /// The time of the latest release that Inherited had no room for.
  uint64_t Floor;
};
static_assert(sizeof(ChannelClock) == 96);

/// Nothing here is cleared between launches, and no entry has an owner. Where
/// two users share one, they can only seem more ordered than they are.
struct HandoffTables {
  /// For each block, when it last did each Handoff.
  uint64_t Summaries[1 << 16][SummarizedHandoffs];
  /// For each warp, when it last wrote a flag.
  uint64_t WarpSignals[1 << 14];

  struct alignas(32) Launch {
    /// The launch's moment, and a time before all of its releases.
    Cell Start;
    /// The latest launch that made a hand-off through an unknown channel.
    uint64_t Untraced;
    /// The latest that has waited for anything but the barrier of its grid or
    /// of a cluster.
    uint64_t ReadFlag;
  } Launches[1 << 10];

  /// For each flag in global memory, the moment and grid id of the launch that
  /// last released on it.
  Cell Releasers[1 << 12];

  /// The number of releases so far, which serves as the time.
  alignas(128) uint64_t Time;
  alignas(128) ChannelClock Clocks[1 << 15];
  /// The latest releases, by their time.
  Cell Releases[1 << 16][4];
  /// The time of the last release in each list of a thread, warp or cluster.
  uint64_t Lists[1 << 17];
};

} // namespace cudasan::abi

#endif
