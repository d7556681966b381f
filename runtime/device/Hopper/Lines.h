// Finds races with asynchronous operations in one line of shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A bulk copy or a wgmma covers thousands of race cells, too many for the one
// thread that starts it. So it is recorded once for each line, with a mask of
// its pieces and with what completes it:
//
// - A copy that completes on an mbarrier takes a time as it starts, and a wait
//   on that mbarrier learns it (Copies.h).
// - Any other operation is in a group, which gets its time from a wait
//   (Groups.h).
//
// A later access of those pieces, of either kind, races unless its thread knows
// that time (../Handoffs/Knowledge.h). Barriers alone order nothing here.
//
// For the other direction, ordinary accesses mark their line's header. An
// operation that finds the mark tests a sample of the race shadow's cells.
//
// The four warps of a warp group are taken to start and to end each product
// together. PTX does not promise that, but CUTLASS's kernels rely on both.

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_LINES_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_LINES_H

#include "../Races.h"
#include "Clusters.h"
#include "Groups.h"
#include "Proxies.h"
#include "Records.h"

namespace cudasan::device {

/// An asynchronous operation's part in one line.
struct Operation {
  enum Kind : uint8_t {
    WriteOnBarrier,
    ReadOnBarrier,
    CopyInGroup,
    ProductInGroup,
  };

  bool writes() const { return By.Kind == WriteOnBarrier; }

  uint64_t Pieces;
  /// The bits of a Stamp, or the number of a group.
  uint64_t Completion;
  Maker By;
};

/// The cells of the race shadow that an operation tests, over all its lines.
constexpr uint32_t MostSampledCells = 128;

struct LineCheck {
  void run() const {
    const LineCells Cells(Self, Owner, Line);
    const abi::Cell Header = loadSettledCell(Cells.header());
    Operation Earlier[LineCells::RecordCount];
    Cells.read(Earlier);
    IsAsynchronous ? record(Cells, Earlier) : mark(Cells, Header);
#pragma nounroll
    for (const Operation &Each : Earlier)
      if (Each.Pieces & Own.Pieces && (Writes || Each.writes()) && races(Each))
        return;
    if (IsAsynchronous && Header.Key == Cells.key())
      meetOrdinaryAccesses(Cells, Header.Contents);
  }

  Thread &Self;
  uint64_t Owner;
  uint32_t Line;
  /// Of an ordinary access, only the pieces and the site count.
  Operation Own;
  bool Writes, IsAsynchronous;
  /// The line's share of MostSampledCells.
  uint32_t Samples;

  // For a report.
  /// The address of the running block's shared memory, and of the variable.
  int64_t Window, Base;
  uint64_t Size, CallPath;
  /// No byte of the access has a lower offset.
  uint32_t Start = 0;

private:
  /// The header has a bit for each piece that an ordinary store was the last to
  /// write. A bit that is lost to another thread's update only hides a race.
  void mark(const LineCells &Cells, abi::Cell Old) const {
    const abi::Cell New = {Cells.key(),
                           (Old.Key == Cells.key() ? Old.Contents : 0) |
                               (Writes ? Own.Pieces : 0)};
    if (!(Old == New))
      replaceCell(Cells.header(), Old, New);
  }

  /// How little is lost if \p Old gives way to the new record.
  unsigned spareness(const Operation &Old) const {
    if (!Old.Pieces)
      return 3;
    if (Old.Pieces & ~Own.Pieces)
      return !Old.writes();
    return Writes || isOfSameQueue(Old) ? 4 : 2 * !Old.writes();
  }

  bool isOfSameQueue(const Operation &Old) const {
    const uint32_t Threads =
        Own.By.Kind == Operation::ProductInGroup ? WarpGroupSize : 1;
    return Old.By.Kind == Own.By.Kind && Old.By.Block == Own.By.Block &&
           Old.By.Thread / Threads == Own.By.Thread / Threads;
  }

  void record(const LineCells &Cells,
              const Operation (&Earlier)[LineCells::RecordCount]) const {
    Operation New = Own;
    unsigned Place = 0, Best = 0;
#pragma nounroll
    for (unsigned I = 0; I < LineCells::RecordCount; ++I) {
      const Operation &Old = Earlier[I];
      // The products of one group each read a slice of the same rows.
      if (Own.By.Kind == Operation::ProductInGroup && isOfSameQueue(Old) &&
          Old.Completion == Own.Completion) {
        if (!(Own.Pieces & ~Old.Pieces))
          return;
        New.Pieces |= Old.Pieces;
        Place = I;
        break;
      }
      if (const unsigned Score = spareness(Old); Score > Best) {
        Best = Score;
        Place = I;
      }
    }
    Cells.write(Place, New);
  }

  bool isOfOwnWarpGroup(uint32_t Block, uint32_t Thread) const {
    return Block == Self.shortBlock() &&
           Thread / WarpGroupSize == Self.Index / WarpGroupSize;
  }

  abi::Missing lackAfter(const Operation &Earlier) const {
    using abi::Missing;
    if (Earlier.By.Kind < Operation::CopyInGroup)
      return Self.knowledge().Known.includes({Earlier.Completion})
                 ? Missing::Nothing
                 : Missing::PhaseWait;
    const bool IsCopy = Earlier.By.Kind == Operation::CopyInGroup;
    if (!IsCopy && isOfOwnWarpGroup(Earlier.By.Block, Earlier.By.Thread) &&
        HopperThread::of(Self).hasYetToStart(Earlier.Completion))
      return Missing::Nothing;
    const GroupQueue Groups(Self,
                            IsCopy ? abi::Queue::Copies : abi::Queue::Products,
                            Earlier.By.Block, Earlier.By.Thread);
    switch (Groups.statusOf(Earlier.Completion)) {
    case GroupQueue::Status::Pending:
      return IsCopy ? Missing::CopyWait : Missing::ProductWait;
    case GroupQueue::Status::CompleteUnknown:
      return IsCopy ? Missing::OrderAfterCopyWait
                    : Missing::OrderAfterProductWait;
    case GroupQueue::Status::Known:
      break;
    }
    return Missing::Nothing;
  }

  bool races(const Operation &Earlier) const {
    abi::Missing Lack = lackAfter(Earlier);
    if (Lack != abi::Missing::Nothing && Self.knowledge().HasHeardWarp) {
      learnFromWarp(Self.knowledge());
      Lack = lackAfter(Earlier);
    }
    if (Lack == abi::Missing::Nothing)
      return false;
    report(
        __builtin_elementwise_max(offsetOf(Earlier.Pieces & Own.Pieces), Start),
        {static_cast<uint32_t>(Earlier.By.Block),
         static_cast<uint16_t>(Earlier.By.Thread), false,
         Earlier.writes() ? abi::Touch::Write : abi::Touch::Read, Lack},
        nodeOf(Earlier.By.Site));
    return true;
  }

  /// That of the first of \p Pieces, in the block's shared memory.
  uint32_t offsetOf(uint64_t Pieces) const {
    return Line * LineBytes + __builtin_ctzll(Pieces) * PieceBytes;
  }

  void report(uint32_t Offset, abi::RaceReport Told, uint64_t OtherSite) const {
    reportFinding(Own.By.Site, CallPath, Self.LaunchKey, Window + Offset, Size,
                  Base ? Base : Window, __builtin_bit_cast(int64_t, Told),
                  OtherSite);
  }

  void meetOrdinaryAccesses(const LineCells &Cells, uint64_t Stored) const {
    if (Writes && Stored & Own.Pieces)
      storeCell(Cells.header(), {Cells.key(), 0});
    uint64_t Pieces = Writes ? Own.Pieces : Own.Pieces & Stored;
    const uint32_t CellsInPiece = PieceBytes >> Self.SharedShift;
    // An odd step comes to every thread's cells, whatever their stride.
    const uint32_t Step =
        (__builtin_popcountll(Pieces) * CellsInPiece + Samples - 1) / Samples |
        1;
#pragma nounroll
    for (uint32_t Cell = 0; Pieces;)
      if (Cell >= CellsInPiece) {
        Cell -= CellsInPiece;
        Pieces &= Pieces - 1;
      } else if (meetCell(offsetOf(Pieces) + (Cell << Self.SharedShift))) {
        return;
      } else {
        Cell += Step;
      }
  }

  /// Returns whether there is no point in testing more cells.
  bool meetCell(uint32_t Offset) const {
    return RaceCheck(Self,
                     {Window + Offset, Size, PieceBytes, Base ? Base : Window,
                      static_cast<uint32_t>(Own.By.Site), CallPath},
                     Writes ? abi::Touch::Write : abi::Touch::Read,
                     Writes ? abi::UnknownValue
                            : abi::AllBytes | abi::MayFollowWriteFlag)
        .anyAccessOf(Owner, blockBitsInShared(Self), Offset,
                     [&](Conflict &Found) { return meet(Found, Offset); });
  }

  bool meet(Conflict &Found, uint32_t Offset) const {
    Accessor Other = who(Found.First);
    const EarlierAccess Access = Found.describe(Other);
    const bool Conflicts = Found.Made.conflictsWith(Self, Other);
    // That warp may yet wait for its `cp.async`, or fence, before the product.
    if (Conflicts && Own.By.Kind == Operation::ProductInGroup &&
        isOfOwnWarpGroup(Access.Block, Access.Thread) &&
        !Found.Made.isSameWarp(Other, Found.Made.Own))
      return false;
    if (!Writes && writes(Other) && Access.Block == Self.shortBlock() &&
        !mayBeFenced(Self, Access.Barriers)) {
      report(Offset,
             {Access.Block, static_cast<uint16_t>(Access.Thread), false,
              abi::Touch::Write, abi::Missing::ProxyFence},
             Found.siteAt(Conflict::distanceOfSite(Found.First)));
      return true;
    }
    if (!Conflicts || isOrderedByProducts(Found.Made, Other, Access))
      return false;
    // No write that is recorded there agrees with this one.
    if (Access.IsRead) {
      Other.Value &= ~abi::MayFollowWriteFlag;
      Found.First.Contents = Other.packed();
    }
    __cudasan_judge_in_memory(localPointer(Found));
    return false;
  }

  bool isOrderedByProducts(const OwnAccess &Made, Accessor Other,
                           const EarlierAccess &Access) const {
    // The lanes of a warp start a product together.
    if (Own.By.Kind == Operation::ProductInGroup)
      return Made.isSameWarp(Other, Made.Own) &&
             !is(Other, abi::Touch::PendingWrite);
    // A warp group may load or change an operand, multiply, and have one thread
    // hand the buffer back. Those accesses are complete if the product is.
    if (!Writes || !(HopperThread::of(Self).Traits & abi::Multiplies))
      return false;
    learnFromWarp(Self.knowledge());
    return GroupQueue(Self, abi::Queue::Products, Access.Block, Access.Thread)
        .mayBeHeardOf();
  }
};

inline Maker makerOf(const Thread &Self, uint32_t Site, uint8_t Kind) {
  return {Site, Self.Index, Self.shortBlock(), Kind};
}

/// Runs \p Asked for each line of its Size bytes at \p Offset.
inline void checkLines(LineCheck &Asked, uint32_t Offset) {
  // A size that is out of bounds must not take for ever.
  const uint32_t End = __builtin_elementwise_min(
      Offset + Asked.Size, uint64_t{LineCells::SpareLine} * LineBytes);
  if (Offset >= End)
    return;
  const uint32_t First = Offset / LineBytes, Last = (End - 1) / LineBytes;
  Asked.Start = Offset;
  Asked.Samples = (MostSampledCells + Last - First) / (Last - First + 1);
#pragma nounroll
  for (Asked.Line = First; Asked.Line <= Last; ++Asked.Line) {
    Asked.Own.Pieces =
        piecesBetween(Asked.Line == First ? Offset % LineBytes : 0,
                      Asked.Line == Last ? End - Last * LineBytes : LineBytes);
    __cudasan_check_line(localPointer(Asked));
  }
}

} // namespace cudasan::device

#endif
