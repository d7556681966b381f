// Reports two accesses that no barrier orders, unless a hand-off does.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_CONFLICTS_H
#define CUDASAN_RUNTIME_DEVICE_CONFLICTS_H

#include "Handoffs/Search.h"
#include "Handoffs/Steps.h"
#include "Ordering.h"

namespace cudasan::device {

/// The low bits of a race cell's key: its site's distance from Progress::Sites,
/// or 0 if that is too far.
constexpr unsigned SiteBits = 20;

inline bool isSamePlace(uint64_t Key, uint64_t OtherKey) {
  // In halves, this is two instructions, and as one comparison it is four.
  const uint64_t Differs = Key ^ OtherKey;
  return !(static_cast<uint32_t>(Differs >> 32) |
           (static_cast<uint32_t>(Differs) & ~0U << SiteBits));
}

inline Accessor who(abi::Cell C) { return Accessor::in(C.Contents); }

/// A nonzero hash of an access's site, and that of the record with \p OtherKey.
inline uint64_t keyOfRace(uint32_t Site, uint64_t CallPath, uint64_t OtherKey) {
  return keyOnPath(nodeOf(Site) + (OtherKey << (64 - SiteBits)), CallPath);
}

/// The L1 cache may keep an old value, until the next thread to be misled by it
/// stores the key again.
inline Global<uint64_t> &mutedEntry(const Progress &Self, uint64_t Race) {
  return entryOf(Self.tables()->MutedRaces, Race >> 54);
}

struct Conflict {
  void judge() const {
    // A hand-off that orders one of a place's accesses may not order the rest.
    // A write has the write plane's cell to itself by now.
    const unsigned Others =
        Self.hasKnowledge() ? abi::RacePlanes - writes(Made.Own) : 0;
    abi::Cell Earlier = First;
#pragma nounroll
    for (unsigned I = 0; !reports(Earlier) && I < Others; ++I) {
      Earlier = loadSettledCell(Written +
                                uint64_t{Cells} * (abi::RacePlanes - 1 - I));
      if (Earlier == First || !isSamePlace(Earlier.Key, First.Key) ||
          !Made.conflictsWith(Self, who(Earlier)))
        Earlier = {};
    }
  }

  EarlierAccess describe(Accessor Other) const {
    // The cell's key has the upper bits of the count of barriers.
    constexpr unsigned Bits = abi::Accessor::BarrierBits;
    return {Made.isSameBlock(Other, Made.Own) ? Self.shortBlock()
                                              : Made.blockOf(Other),
            Other.Thread, Self.Now.Barriers >> Bits << Bits | Other.Barriers,
            Made.clockOf(Other), is(Other, abi::Touch::Read)};
  }

  static int64_t distanceOfSite(abi::Cell Earlier) {
    return static_cast<int64_t>(Earlier.Key << (64 - SiteBits)) >>
           (64 - SiteBits);
  }

  /// The first node of its text, or 0.
  uint64_t siteAt(int64_t Distance) const {
    return Distance ? Self.Sites + Distance * sizeof(abi::TextNode) : 0;
  }

  Progress Self;
  OwnAccess Made;
  /// The first cell that was found to conflict.
  abi::Cell First;
  abi::Cell *Written;
  uint32_t Cells;
  uint32_t Site;
  uint64_t CallPath;
  int64_t Address;
  uint64_t Size;
  int64_t Base;

private:
  bool reports(abi::Cell Earlier) const {
    if (!Earlier.Key || isHarmless(Earlier))
      return false;
    Accessor Other = who(Earlier);
    const EarlierAccess Access = describe(Other);
    const abi::Missing Lack = whatIsMissing(Other, Access);
    if (Lack == abi::Missing::Nothing)
      return false;
    const abi::RaceReport Told = {Access.Block,
                                  static_cast<uint16_t>(Access.Thread),
                                  Other.IsFlag != Made.Own.IsFlag,
                                  static_cast<abi::Touch>(Other.Kind), Lack};
    const int64_t OtherSite = distanceOfSite(Earlier);
    if (reportFinding(Site, CallPath, Self.LaunchKey, Address, Size, Base,
                      __builtin_bit_cast(int64_t, Told), siteAt(OtherSite))) {
      const uint64_t Race = keyOfRace(Site, CallPath, Earlier.Key);
      mutedEntry(Self, Race) = Race;
    }
    return true;
  }

  /// A read that follows one of several agreeing writes is not changed by the
  /// rest.
  bool isHarmless(abi::Cell Earlier) const {
    const Accessor Read = writes(Made.Own) ? who(Earlier) : Made.Own;
    if (!is(Read, abi::Touch::Read) ||
        !(Read.Value & abi::MayFollowWriteFlag) ||
        writes(Made.Own) == writes(who(Earlier)))
      return false;
    // A cell that has been taken over must not raise an alarm.
    const abi::Cell Last = loadSettledCell(Written);
    return !isSamePlace(Last.Key, Earlier.Key) ||
           is(who(Last), abi::Touch::AgreedWrite);
  }

  bool hasDone(uint32_t Block, abi::Handoff Kind, uint32_t Since = 0) const {
    return isSince(Self, latest(Self, Block, Kind), Since);
  }

  /// For a block that has waited: it may have been only for the barrier of its
  /// grid or its cluster. That orders nothing without a release, unless it
  /// passes on a flag that some other block has read.
  bool mayHaveReadFlag() const {
    return !Self.hasKnowledge() ||
           isSince(Self, ReleaseLog(Self.knowledge().Self).notes().ReadFlag, 0);
  }

  abi::Handoff releaseFor(const EarlierAccess &Access) const {
    return Access.Block == Self.shortBlock() ? abi::ReleasesToBlock
                                             : abi::ReleasesToDevice;
  }

  abi::Missing whatIsMissing(Accessor Other,
                             const EarlierAccess &Access) const {
    using abi::Missing;
    if (is(Other, abi::Touch::PendingWrite))
      return Missing::Barrier;
    const bool IsAwaited = hasDone(Self.shortBlock(), abi::Acquires);
    const bool UsesFlags = IsAwaited && mayHaveReadFlag();
    if (UsesFlags && mayNeedNoRelease(Other, Access))
      return excuse();
    // With mixed barriers, a block's threads differ in their counts.
    const uint32_t Since = Self.hasKnowledge() && Self.knowledge().MixedBarriers
                               ? 0
                               : Access.Barriers;
    if (!hasDone(Access.Block, releaseFor(Access), Since)) {
      if (hasDone(Access.Block, abi::ReleasesToBlock, Since))
        return Missing::Scope;
      return UsesFlags ? Missing::Release : barrierOrAtomic(Other);
    }
    if (!IsAwaited)
      return Missing::Wait;
    if (!Self.hasKnowledge())
      return excuse();
    learnFromWarp(Self.knowledge());
    switch (ReleaseSearch(Self.knowledge(), Access).run()) {
    case HandedOff::NeverReleased:
      return UsesFlags ? Missing::Release : barrierOrAtomic(Other);
    case HandedOff::NotAwaited:
      return UsesFlags ? Missing::Wait : barrierOrAtomic(Other);
    case HandedOff::OutOfScope:
      return Missing::Scope;
    case HandedOff::Perhaps:
      return excuse();
    case HandedOff::Yes:
      break;
    }
    return Missing::Nothing;
  }

  bool hasVolatileUpdate(Accessor Other) const {
    return is(Other, abi::Touch::VolatileUpdate) ||
           is(Made.Own, abi::Touch::VolatileUpdate);
  }

  abi::Missing barrierOrAtomic(Accessor Other) const {
    return hasVolatileUpdate(Other) ? abi::Missing::Atomic
                                    : abi::Missing::Barrier;
  }

  /// Correct code has these conflicts with no release that covers them. For
  /// them, it is enough that this thread may have read any flag.
  bool mayNeedNoRelease(Accessor Other, const EarlierAccess &Access) const {
    if (!(Self.Noted >> abi::Acquires & 1) && !Self.Now.Barriers &&
        !Self.Now.Met && !Self.HasExchanged)
      return false;
    const bool IsSameBlock = Access.Block == Self.shortBlock();
    const bool AreFlags = Other.IsFlag && Made.Own.IsFlag;
    // Threads may take turns by volatile accesses alone.
    if (AreFlags && hasVolatileUpdate(Other))
      return hasDone(Access.Block, abi::Acquires);
    // It may be the flag itself, which the last block to come resets.
    if (is(Other, abi::Touch::Atomic) || is(Other, abi::Touch::VolatileWrite))
      return (!IsSameBlock && is(Made.Own, abi::Touch::Write)) ||
             hasDone(Access.Block, releaseFor(Access));
    // Scans that work in place signal that they have read, with no fence.
    if (Access.IsRead && !IsSameBlock &&
        hasDone(Access.Block, abi::Signals, Access.Barriers))
      return true;
    // A flag is written after the fence, and polled meanwhile. A consumer may
    // also hand a buffer back with no fence of its own.
    return hasDone(Access.Block, releaseFor(Access), Access.Barriers) &&
           (AreFlags ||
            (Access.IsRead &&
             isSince(Self,
                     latestSignalOfWarp(Self, Access.Block, Access.Thread),
                     Access.Barriers)));
  }

  abi::Missing excuse() const {
    if (__cudasan_context.CountUnknown)
      add(Self.tables()->Excused, 1);
    return abi::Missing::Nothing;
  }
};

} // namespace cudasan::device

#endif
