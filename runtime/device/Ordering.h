// Whether an access is ordered after an earlier one of another thread.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_ORDERING_H
#define CUDASAN_RUNTIME_DEVICE_ORDERING_H

#include "Thread.h"

namespace cudasan::device {

/// Every lane in \p Mask calls this, with or without a thread at \p Address.
inline void passWarpBarrier(uint64_t Address, uint32_t Mask) {
  if (!(Mask >> __nvvm_read_ptx_sreg_laneid() & 1))
    return;
  uint32_t OwnClock = 0, OwnLanes = 0;
  Thread::at(Address, [&](Thread &Self) {
    OwnClock = Self.WarpClock;
    OwnLanes = Self.KnownLanes;
  });
  uint32_t Clock = OwnClock, Lanes = OwnLanes | Mask;
  int AllAgree = 0;
  __nvvm_match_all_sync_i64p(Mask, int64_t{OwnClock} << 32 | OwnLanes,
                             &AllAgree);
#pragma nounroll
  for (uint32_t Left = AllAgree ? 0 : __nvvm_vote_ballot_sync(Mask, true); Left;
       Left &= Left - 1) {
    auto From = [&](uint32_t Own) -> uint32_t {
      return __nvvm_shfl_sync_idx_i32(Mask, static_cast<int>(Own),
                                      __builtin_ctz(Left), WarpSize - 1);
    };
    Clock = __builtin_elementwise_max(Clock, From(OwnClock));
    Lanes |= From(OwnLanes);
  }
  Thread::at(Address, [&](Thread &Self) {
    Self.WarpClock = Clock + (Clock < Thread::LastWarpClock);
    Self.KnownLanes = Lanes;
    Self.HasExchanged = false;
  });
}

inline bool isSameWarp(abi::Accessor A, abi::Accessor B) {
  return A.Block == B.Block && A.Thread / WarpSize == B.Thread / WarpSize;
}

/// By program order and barriers.
inline bool follows(const Thread &Self, abi::Accessor Own,
                    abi::Accessor Earlier) {
  if (Earlier.Block != Own.Block)
    return false;
  if (Earlier.Thread == Own.Thread || Earlier.Barriers != Own.Barriers)
    return true;
  return isSameWarp(Earlier, Own) &&
         Self.KnownLanes >> Earlier.Thread % WarpSize & 1 &&
         (Earlier.WarpClock < Own.WarpClock ||
          Own.WarpClock == Thread::LastWarpClock);
}

inline Global<uint64_t> &latest(const Progress &Self, uint64_t Block,
                                uint32_t Kind) {
  auto &Entries = Self.tables()->Handoffs;
  return Entries[Block % (sizeof Entries / sizeof Entries[0])][Kind];
}

/// Comes before the operation, so that whoever sees its effect sees this too.
inline void noteHandoffs(Thread &Self, uint32_t Kinds) {
  Kinds &= ~Self.Noted;
  if (!Kinds)
    return;
  Self.Noted |= Kinds;
  // Another thread of the block may have started after a graph's launch.
  const uint64_t Replay = current(Self.tables()->Replays.Begin);
  const uint64_t Now = __builtin_elementwise_max(
      momentOf(Replay, Self.Grid, Self.Barriers),
      momentOf(Self.Replay, Self.Grid, Self.Barriers));
#pragma nounroll
  for (; Kinds; Kinds &= Kinds - 1)
    if (auto &Entry = latest(Self, Self.Block, __builtin_ctz(Kinds));
        current(Entry) < Now) {
      __atomic_fetch_max(&Entry, Now, __ATOMIC_RELAXED);
      __nvvm_membar_gl();
    }
}

/// Flags are not told apart: it is enough that the one block has read any, and
/// that the other has done its part since the barrier before its access.
inline bool mayBeHandedOff(const Progress &Self, abi::Accessor Own,
                           abi::Accessor Earlier) {
  auto HasDone = [&](uint64_t Block, abi::Handoff Kind, uint32_t Since) {
    return current(latest(Self, Block, Kind)) >=
           momentOf(Self.Replay, Self.Grid, Since);
  };
  if (!HasDone(Own.Block, abi::Acquires, 0))
    return false;
  const auto Kind = static_cast<abi::Touch>(Earlier.Kind);
  const bool IsSameBlock = Earlier.Block == Own.Block;
  const abi::Handoff Release =
      IsSameBlock ? abi::ReleasesToBlock : abi::ReleasesToDevice;
  // It may be the flag itself, which the last block to come resets.
  if (Kind == abi::Touch::Atomic)
    return (!IsSameBlock &&
            Own.Kind == static_cast<unsigned>(abi::Touch::Write)) ||
           HasDone(Earlier.Block, Release, 0);
  constexpr unsigned Bits = abi::Accessor::BarrierBits;
  const uint32_t Since = Self.Barriers >> Bits << Bits | Earlier.Barriers;
  // Scans that work in place signal that they have read, with no fence.
  return HasDone(Earlier.Block, Release, Since) ||
         (!IsSameBlock && Kind == abi::Touch::Read &&
          HasDone(Earlier.Block, abi::Signals, Since));
}

} // namespace cudasan::device

#endif
