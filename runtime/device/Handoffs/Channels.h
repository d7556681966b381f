// The numbers by which channels and clusters are told apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_CHANNELS_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_CHANNELS_H

#include "../Thread.h"

namespace cudasan::device {

template <class T, size_t Count>
Global<T> &entryOf(Global<T> (&Table)[Count], uint64_t Index) {
  return Table[Index % Count];
}

inline Global<abi::HandoffTables> &tablesOf(const Participant &Self) {
  return globalPointer<abi::CheckerState>(Self.State)->Handoffs;
}

/// The moment under which to note what the thread does. Another thread of its
/// launch may have started after a graph's launch, and count as a later one.
inline uint64_t latestMoment(uint64_t State, uint64_t Grid, uint64_t Replay,
                             uint32_t Barriers) {
  return __builtin_elementwise_max(
      momentOf(current(globalPointer<abi::CheckerState>(State)->Replays.Begin),
               Grid, Barriers),
      momentOf(Replay, Grid, Barriers));
}

/// Whether blocks that are far apart have one number.
inline bool hasTooManyBlocks() {
  return blockCount() > 1U << abi::Accessor::BlockBits;
}

/// The first block of the cluster that \p Block is in.
inline uint32_t clusterOf(uint32_t Block) {
  if (!__cudasan_has_clusters())
    return Block;
  uint32_t X = 1, Y = 1, Z = 1;
  asm("mov.u32 %0, %%cluster_nctaid.x;" : "=r"(X));
  asm("mov.u32 %0, %%cluster_nctaid.y;" : "=r"(Y));
  asm("mov.u32 %0, %%cluster_nctaid.z;" : "=r"(Z));
  if (X * Y * Z == 1)
    return Block;
  if (hasTooManyBlocks())
    return 0;
  // A grid's sides are multiples of its clusters'.
  const uint32_t Row = __nvvm_read_ptx_sreg_nctaid_x(),
                 Plane = Row * __nvvm_read_ptx_sreg_nctaid_y();
  return Block - Block % X - Block / Row % Y * Row - Block / Plane % Z * Plane;
}

/// A word of global memory is its own channel, with its address divided by 4.
/// These are the others.
enum class LocalChannel : uint8_t {
  SharedWord = 1,
  NamedBarrier,
  ClusterBarrier,
  BlockBarrier,
  WarpBarrier,
  WarpExchange,
  /// The copies that complete on an mbarrier, by the parity of their phase.
  EvenPhase,
  OddPhase,
  /// The groups of an abi::Queue.
  Groups,
  GridBarrier,
};

inline uint64_t channelOf(LocalChannel Kind, uint32_t Block, uint32_t Number) {
  return uint64_t{static_cast<uint8_t>(Kind)} << 60 | uint64_t{Block} << 32 |
         Number;
}

inline LocalChannel kindOf(uint64_t Channel) {
  return static_cast<LocalChannel>(Channel >> 60);
}

inline bool isInGlobalMemory(uint64_t Channel) {
  return Channel && !(Channel >> 60);
}

/// The blocks of a cluster reach each other's shared memory, so they share its
/// channels. Each word counts as the same word of the cluster's first block.
inline uint64_t channelAt(int64_t Address, uint32_t Block) {
  uint32_t IsShared = spaceOf(Address) == abi::Space::Shared;
  if (__cudasan_has_clusters())
    asm("{ .reg .pred p; isspacep.shared::cluster p, %0; @p mapa.u64 %0, %0, 0;"
        "selp.u32 %1, 1, 0, p; }"
        : "+l"(Address), "=r"(IsShared));
  else if (IsShared)
    Address = sharedOffsetOf(Address);
  return IsShared ? channelOf(LocalChannel::SharedWord, clusterOf(Block),
                              static_cast<uint32_t>(Address) / 4)
                  : static_cast<uint64_t>(Address) / 4;
}

} // namespace cudasan::device

#endif
