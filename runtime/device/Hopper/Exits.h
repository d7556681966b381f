// Finds accesses to a block's shared memory that may come before its start, or
// after its exit.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A block's memory lasts until its last thread exits. So another block's access
// is safe if any one of those threads is ordered after it. Such an access
// leaves a record with the block. Each exiting thread erases the records that
// it is ordered after, and the last one reports what is left.

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_EXITS_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_EXITS_H

#include "../Handoffs/Search.h"
#include "../Handoffs/Steps.h"
#include "../Handoffs/Summaries.h"
#include "Clusters.h"
#include "Records.h"
#include "State.h"

namespace cudasan::device {

struct Visit {
  uint32_t Barriers, Clock;
  uint32_t Offset, Size;
  /// Its Kind is an abi::Touch.
  Maker By;
};

/// The number of a block's threads that have exited, under the key's top bits.
class ExitCount {
public:
  explicit ExitCount(const LineCells &Cells)
      : Word(&Cells.header()->Key), None(Cells.key() & -Limit) {}

  bool isFull() const {
    return *static_cast<volatile uint64_t *>(Word) == None + threadsInBlock();
  }

  /// Returns true to one thread, the last. If the word is overwritten in the
  /// meantime, the count starts again, and no thread is the last.
  bool add() const {
    const uint32_t Lanes = __nvvm_activemask();
    __nvvm_membar_gl();
    __nvvm_bar_warp_sync(Lanes);
    if (Lanes & __nvvm_read_ptx_sreg_lanemask_lt())
      return false;
    uint64_t Old = None, New = 0;
#pragma nounroll
    do
      New = ((Old & -Limit) == None ? Old : None) + __builtin_popcount(Lanes);
    while (!__atomic_compare_exchange_n(Word, &Old, New, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    __nvvm_membar_gl();
    return New == None + threadsInBlock();
  }

private:
  static constexpr uint64_t Limit = 2048;

  static uint32_t threadsInBlock() {
    return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
           __nvvm_read_ptx_sreg_ntid_z();
  }

  uint64_t *const Word;
  const uint64_t None;
};

/// \p Told has the other block.
inline void reportVisit(const Thread &Self, const Visit &Made,
                        abi::RaceReport Told) {
  reportFinding(Made.By.Site, 0, Self.LaunchKey, sharedWindow() + Made.Offset,
                Made.Size, sharedWindow(), __builtin_bit_cast(int64_t, Told),
                0);
}

/// Comes before an access, which may be in the thread's own block.
inline void visit(const Thread &Self, SharedPlace Where, uint32_t Size,
                  uint32_t Site, abi::Touch Kind, bool MayBeFlag) {
  if (Where.Owner == Self.Block || !Self.OfShared.Bits)
    return;
  const LineCells Cells(Self, Where.Owner, LineCells::SpareLine);
  const Visit Made = {
      Self.Now.Barriers,
      Self.Now.Clock,
      Where.Offset,
      Size,
      {Site, Self.Index, Self.shortBlock(), static_cast<uint8_t>(Kind)}};
  Cells.write((Self.Block + Self.Index / WarpSize) % LineCells::RecordCount,
              Made);
  // A thread that waits for this very access must then find its record.
  if (MayBeFlag)
    __nvvm_membar_gl();
  const bool MayBeEarly = !HopperThread::of(Self).MayKnowClusterRuns;
  if (MayBeEarly || ExitCount(Cells).isFull())
    reportVisit(
        Self, Made,
        {static_cast<uint32_t>(Where.Owner % (1U << abi::Accessor::BlockBits)),
         0, false, Kind,
         MayBeEarly ? abi::Missing::StartedOwner : abi::Missing::LiveOwner});
}

inline bool mayFollow(const Thread &Self, const Visit &Made) {
  // A flag needs no fence to tell that a read is over, or that it is set.
  if (HopperThread::of(Self).Traits & abi::ReadsFlags &&
      isSince(Self, latest(Self, Made.By.Block, abi::Signals), Made.Barriers))
    return true;
  learnFromWarp(Self.knowledge());
  const EarlierAccess Access = {
      static_cast<uint32_t>(Made.By.Block),
      static_cast<uint32_t>(Made.By.Thread), Made.Barriers, Made.Clock,
      static_cast<abi::Touch>(Made.By.Kind) == abi::Touch::Read};
  // The access need not be visible, only over, so any scope will do.
  return ReleaseSearch(Self.knowledge(), Access).run() >= HandedOff::OutOfScope;
}

inline void leaveBlock(const Thread &Self) {
  if (blocksInCluster() == 1 || !Self.OfShared.Bits)
    return;
  const LineCells Cells(Self, Self.Block, LineCells::SpareLine);
  Visit Visits[LineCells::RecordCount];
  Cells.read(Visits);
#pragma nounroll
  for (unsigned I = 0; I < LineCells::RecordCount; ++I)
    if (Visits[I].Size && mayFollow(Self, Visits[I]))
      Cells.erase(I);
  if (!ExitCount(Cells).add())
    return;
  Cells.read(Visits);
#pragma nounroll
  for (const Visit &Made : Visits)
    if (Made.Size)
      reportVisit(Self, Made,
                  {static_cast<uint32_t>(Made.By.Block),
                   static_cast<uint16_t>(Made.By.Thread), false,
                   static_cast<abi::Touch>(Made.By.Kind),
                   abi::Missing::WaitBeforeExit});
}

} // namespace cudasan::device

#endif
