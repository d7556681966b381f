// Records an access in the race shadow, and judges it by those before.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_RACES_H
#define CUDASAN_RUNTIME_DEVICE_RACES_H

#include "Encounters.h"

namespace cudasan::device {

/// The shadow is a cache. A cell's key is a hash of the launch and the place,
/// so nothing has to be cleared, and a cell that was taken over only loses a
/// race.
///
/// Of two accesses at once, at least one sees the other: each is in its own
/// cell before it looks at the rest.
class RaceCheck : RaceCells {
public:
  struct Access {
    int64_t Address;
    uint64_t Size;
    uint32_t Alignment;
    /// The start of the variable, if that is known.
    int64_t Base;
    uint32_t Site;
    uint64_t CallPath;
    /// False for a write that no read or atomic could race with.
    bool MeetsSharers = true;
    /// Where it could race, as far as the pass can tell.
    bool InGlobal = true, InShared = true;
    /// Bits of abi::AccessMark.
    uint32_t Marks = 0;
  };

  RaceCheck(Thread &Home, const Access &Made, abi::Touch Kind, uint32_t Value)
      : RaceCells{
            {{Home.Index, 0, static_cast<uint32_t>(Kind),
              Made.Marks & abi::MayBeFlag,
              Home.Now.Barriers % (1U << abi::Accessor::BarrierBits), Value},
             0,
             false}},
        Home(Home), Self(Home), Made(Made),
        Bytes(writes(Own) ? 0 : bytesAt(Made, Value)) {}

  void inGlobal() {
    IsInGlobal = true;
    if (!Self.OfGlobal.Bits || Self.GlobalShift == abi::NoGlobalRaces)
      return;
    const abi::RaceShadow Shadow = Self.OfGlobal;
    setBlockAndClock(Self.BlockBits);
    forEachCell(Made.Address, Self.GlobalShift, [&](uint64_t Granule) {
      // Addresses that span less than the shadow have a cell each. The skew
      // parts arrays that lie a whole number of shadows apart.
      const uint64_t Window = Granule >> __builtin_ctz(Shadow.cells());
      selectIn(Shadow, Granule + Window * (Shadow.cells() / abi::RaceSkew));
      setKey(mix(Self.Launch, Window));
      check();
    });
  }

  /// A copy that has landed only takes the place of its own pending write.
  /// \p Bits is that of abi::Accessor::BlockAndClock.
  void inShared(uint32_t Offset, bool HasLanded = false, uint32_t Bits = 0) {
    if (!Self.OfShared.Bits)
      return;
    setBlockAndClock(Bits);
    forEachCell(Offset, Self.SharedShift, [&](uint64_t Granule) {
      selectForShared(Granule);
      setKey(Self.SharedHash);
      HasLanded ? storeCell(Written, ownCell()) : check();
    });
  }

  /// The shared memory of the block \p Owner, in a kernel with no shadow of its
  /// own there.
  void inSharedOf(uint64_t Owner, uint32_t Bits, uint32_t Offset) {
    setBlockAndClock(Bits);
    forEachCell(Offset, Self.SharedShift, [&](uint64_t Granule) {
      selectInShadowOf(Owner, Granule);
      setKey(Self.hashOfShared(Owner));
      check();
    });
  }

  /// Calls \p Visit with each access that the one cell at \p Offset records, as
  /// a Conflict that may be none, until it returns true. It records nothing.
  template <class Visitor>
  bool anyAccessOf(uint64_t Owner, uint32_t Bits, uint32_t Offset,
                   Visitor Visit) {
    setBlockAndClock(Bits);
    selectInShadowOf(Owner, Offset >> Self.SharedShift);
    setKey(Self.hashOfShared(Owner));
#pragma nounroll
    for (unsigned I = 0; I < (writes(Own) ? abi::RacePlanes : 1); ++I) {
      const abi::Cell Earlier = loadSettledCell(Written + uint64_t{Cells} * I);
      if (!isCurrent(Earlier))
        continue;
      Conflict Found = {Home,      *this,     Earlier,       Written,
                        Cells,     Made.Site, Made.CallPath, Made.Address,
                        Made.Size, Made.Base};
      if (Visit(Found))
        return true;
    }
    return false;
  }

private:
  /// A clock that does not fit is recorded as an earlier one, which can only
  /// hide a race.
  void setBlockAndClock(uint32_t Bits) {
    constexpr uint32_t All = (1U << abi::Accessor::BlockAndClockBits) - 1;
    BlockBits = Bits;
    Own.BlockAndClock = __builtin_elementwise_min(Self.Now.Clock, All >> Bits)
                            << Bits |
                        (Self.shortBlock() & ((1U << Bits) - 1));
  }

  /// Warps that shared a line of the cache would wait for each other.
  static uint32_t startOf(uint64_t Hash) { return Hash >> 32 & ~31U; }

  /// \p Bytes has a bit for each byte of the access that matters to it.
  static uint32_t bytesAt(const Access &Made, uint32_t Bytes) {
    if (Made.Size >= 8 || Made.Size > Made.Alignment)
      return Made.Size == 8 && Made.Alignment >= 8 ? Bytes
             : Bytes                               ? abi::AllBytes
                                                   : 0;
    return (Bytes & ((1U << Made.Size) - 1)) << (Made.Address & 7);
  }

  template <class Visitor>
  void forEachCell(uint64_t Begin, unsigned Shift, Visitor Visit) {
    // Once inlined, this is mostly known, and so is the number of cells.
    const uint32_t CellBytes = 1U << Shift;
    const uint64_t Before = Made.Alignment >= CellBytes ? 0 : Begin % CellBytes;
    // Only another file's function can write less than the kernel knows of.
    if (!is(Own, abi::Touch::Read) && (Before | Made.Size) % CellBytes)
      return void(add(Home.tables()->Excused, 1));
    const uint64_t Last = Made.Size <= Made.Alignment && Made.Size <= CellBytes
                              ? 0
                              : (Before + Made.Size - 1) >> Shift;
#pragma nounroll
    for (uint64_t Cell = 0;; ++Cell) {
      Skipped = Cell ? (Cell << Shift) - Before : 0;
      // An atomic on a word leaves the bytes that it does not change to other
      // threads, and so does the peek before it, which needs no byte.
      // Both still race with a write of the whole word.
      const uint32_t InCell = Shift >= 3
                                  ? abi::AllBytes
                                  : ((1U << CellBytes) - 1)
                                        << ((Begin + Skipped) & 7 & -CellBytes);
      if (writes(Own) || Bytes & InCell || Made.Size <= CellBytes ||
          (is(Own, abi::Touch::Read) && CellBytes >= sizeof(uint32_t)))
        Visit((Begin >> Shift) + Cell);
      if (Cell == Last)
        break;
    }
  }

  void select(abi::Cell *First, uint32_t CellsInPlane, uint32_t Index) {
    Written = First;
    Cells = CellsInPlane;
    CellBit = 1U << Index % 32;
  }

  void selectIn(abi::RaceShadow Shadow, uint32_t Index) {
    select(generic(globalPointer<abi::Cell>(Shadow.address()) +
                   (Index & (Shadow.cells() - 1))),
           Shadow.cells(), Index);
  }

  void selectForShared(uint32_t Granule) {
    // The block's own shadow starts where the memory that it covers ends.
    const uint32_t FromEnd =
        (sharedOffsetOf(Self.InBlock.Address) >> Self.SharedShift) - 1 -
        Granule;
    if (FromEnd < Self.InBlock.Cells)
      return select(reinterpret_cast<abi::Cell *>(Self.InBlock.Address +
                                                  FromEnd * sizeof(abi::Cell)),
                    Self.InBlock.Cells, FromEnd);
    selectInShadowOf(Self.Block, Granule);
  }

  void selectInShadowOf(const uint64_t &Block, uint32_t Granule) {
    uint32_t BlockBytes = 0;
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(BlockBytes));
    selectIn(Self.OfShared, startOf(Self.Launch) +
                                Block * (BlockBytes >> Self.SharedShift) +
                                Granule);
  }

  /// \p Hash is of the launch, and of the block or the part of global memory.
  void setKey(uint64_t Hash) {
    // A count of barriers that has wrapped round must not meet its old self.
    Hash += uint64_t{Self.Now.Barriers >> abi::Accessor::BarrierBits} << 32;
    const int64_t Site = static_cast<int64_t>(nodeOf(Made.Site) - Self.Sites) /
                         int64_t{sizeof(abi::TextNode)};
    const bool Fits = Site >> (SiteBits - 1) == Site >> 63;
    Key = Hash >> SiteBits << SiteBits |
          (Fits ? Site & ((1 << SiteBits) - 1) : 0);
  }

  bool mayFollowWrite() const {
    return Self.WrittenCells & CellBit || Self.Now.Met ||
           (IsInGlobal && Self.Now.Barriers) ||
           (Self.hasKnowledge() && (Self.Noted >> abi::Acquires & 1 ||
                                    Self.Now.Barriers || Self.HasExchanged));
  }

  /// Of the part of a check that nearly every access ends with.
  struct Outcome {
    bool NeedsCloserLook = false;
    /// A record that needs it.
    abi::Cell Rival = {};
    bool IsRecorded = true;
  };

  void check() {
    const uint32_t Volatile =
        IsInGlobal && Made.Marks & abi::IsVolatile ? abi::VolatileFlag : 0;
    if (is(Own, abi::Touch::Read))
      Own.Value =
          Bytes | Volatile | (mayFollowWrite() ? abi::MayFollowWriteFlag : 0);
    else if (!writes(Own))
      Own.Value = Bytes;
    else if (Made.MeetsSharers)
      Home.WrittenCells = Self.WrittenCells |= CellBit;
    const Outcome Quick = writes(Own) ? write() : readOrUpdate();
    if (__builtin_expect(!Quick.NeedsCloserLook, true) || dismissMuted(Quick))
      return;
    Encounter Found = {
        {Home, *this, Quick.Rival, Written, Cells, Made.Site, Made.CallPath,
         static_cast<int64_t>(Made.Address + Skipped), Made.Size, Made.Base},
        Key,
        Quick.IsRecorded,
        Made.MeetsSharers};
    __cudasan_resolve_encounter(localPointer(Found));
  }

  bool dismissMuted(const Outcome &Quick) const {
    const uint64_t Race = keyOfRace(Made.Site, Made.CallPath, Quick.Rival.Key);
    if (mutedEntry(Home, Race) != Race)
      return false;
    if (Quick.IsRecorded || !writes(Own))
      return true;
    // Two writes of one value have to be recorded as that.
    if (who(Quick.Rival).Value == Own.Value && Own.Value != abi::UnknownValue)
      return false;
    storeCell(Written, ownCell());
    return true;
  }

  Outcome write() const {
    auto Matters = [&](abi::Cell C) {
      return both(isCurrent(C), mayAgree(Self, who(C)));
    };
    // An exchange saves a trip. But readers would see it undo an agreement, and
    // a whole grid might queue for one flag.
    if (__cudasan_has_wide_atomics() && !Made.MeetsSharers && !IsInGlobal) {
      const abi::Cell Last = exchangeCell(Written, ownCell());
      return {Matters(Last), Last};
    }
    abi::Cell Last = loadSettledCell(Written);
    if (Matters(Last) || !replaceCell(Written, Last, ownCell()))
      return {true, Last, /*IsRecorded=*/false};
    if (!Made.MeetsSharers)
      return {};
    const abi::Cell First = loadCell(sharer(0));
    if (!isCurrent(First))
      return {};
    if (isConcurrent(Self, First))
      return {true, First};
    const abi::Cell Second = loadCell(sharer(1));
    return {isConcurrent(Self, Second), Second};
  }

  Outcome readOrUpdate() const {
    abi::Cell Unlike = {};
    if (!share(Self, [&](abi::Cell Found, bool) {
          Unlike = Found;
          return Made.MeetsSharers && isUnlike(Found);
        }))
      return {true, Unlike, /*IsRecorded=*/false};
    const abi::Cell Last = loadSettledCell(Written);
    return {
        both(isCurrent(Last), either(is(who(Last), abi::Touch::PendingWrite),
                                     !follows(Self, who(Last)))),
        Last};
  }

  Thread &Home;
  /// Where the check is a call, the thread's state is in local memory, and
  /// often not in the L1 cache. With a copy, all its loads are under way at
  /// once.
  RaceContext Self;
  const Access Made;

  /// See abi::Accessor::Value.
  const uint32_t Bytes;

  // Of the cell at hand.
  uint64_t Skipped = 0;
  uint32_t CellBit = 0;
};

/// Notes a `cp.async` for its wait. One that cannot be followed lands at once.
inline abi::Touch followCopy(Thread &Self, const RaceCheck::Access &Made,
                             uint32_t Offset, abi::Touch Kind, uint32_t Value) {
  if (Kind == abi::Touch::PendingWrite && Self.CopyCount < Self.RoomForCopies &&
      Made.Size <= Thread::Copy::MostBytes)
    Self.Copies[Self.CopyCount++] = {
        Offset, Made.Site, static_cast<uint16_t>(Made.Size - 1),
        static_cast<uint16_t>(Value), Self.CommittedGroups};
  else if (Kind == abi::Touch::PendingWrite)
    Kind = abi::Touch::Write;
  return Kind;
}

inline void checkRace(Thread &Self, RaceCheck::Access Made, abi::Touch Kind,
                      uint32_t Value) {
  if (!Made.Size)
    return;
  const auto *Pointer = reinterpret_cast<const void *>(Made.Address);
  if (!Made.InShared || !__nvvm_isspacep_shared(Pointer)) {
    if (Kind == abi::Touch::Write && Made.Marks & abi::IsVolatile) {
      const bool IsUpdate = Made.Marks & abi::IsVolatileUpdate;
      Kind = IsUpdate ? abi::Touch::VolatileUpdate : abi::Touch::VolatileWrite;
      Value = IsUpdate ? abi::UnknownValue : Value;
    }
    if (Made.InGlobal && __nvvm_isspacep_global(Pointer))
      RaceCheck(Self, Made, Kind, Value).inGlobal();
    return;
  }
  if (Kind == abi::Touch::PendingWrite && !Self.OfShared.Bits)
    return;
  const uint32_t Offset = sharedOffsetOf(Made.Address);
  Kind = followCopy(Self, Made, Offset, Kind, Value);
  RaceCheck(Self, Made, Kind, Value).inShared(Offset);
}

/// All copies land but those of the latest \p Groups, and of the group to come.
/// Given a negative number, those land too.
inline void awaitCopies(Thread &Self, int32_t Groups, uint32_t BlockBits) {
  uint16_t Kept = 0;
#pragma nounroll
  for (uint16_t I = 0; I < Self.CopyCount; ++I)
    if (const Thread::Copy Next = Self.Copies[I];
        static_cast<uint16_t>(Self.CommittedGroups - Next.Group) <= Groups)
      Self.Copies[Kept++] = Next;
    else
      RaceCheck(Self, {0, Next.LastByte + 1U, 1, 0, Next.Site, 0},
                abi::Touch::Write, Next.Value)
          .inShared(Next.Offset, /*HasLanded=*/true, BlockBits);
  Self.CopyCount = Kept;
}

} // namespace cudasan::device

#endif
