// What a thread knows of other threads' releases.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A hand-off orders two accesses if a release covers the earlier one, and the
// later one's thread knows of that release. Take this one:
//
//   *data = 42;  __threadfence();  atomicExch(flag, 1);      // The producer
//   while (!atomicAdd(flag, 0)) {}  use(*data);              // The consumer
//
// 1. The fence notes the producer's Epoch, which tells what it covers.
// 2. Before the flag is written, that becomes a release. It takes the next
//    time from a counter, and goes into a log (Releases.h). The time, and all
//    that the producer knows, go into the clock of the flag (Clocks.h).
// 3. After the flag is read, the consumer learns what is in that clock.
// 4. The race shadow finds the two accesses of `data`. The consumer searches
//    the log for a release that covers the write, and that it knows (Search.h).
//
// A channel is whatever carries a hand-off: a flag, an mbarrier or a barrier.
// Knowledge is a vector clock with an entry for each channel, not for each
// thread, so a lock that a million threads take needs one entry.
//
// Every table has a fixed size. Whatever is lost for lack of room counts as
// order, so it may hide a race, but never invents one.

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_KNOWLEDGE_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_KNOWLEDGE_H

#include "cudasan/ABI/Handoffs.h"

namespace cudasan::device {

/// How far a thread has come, and so which accesses barriers order before it.
struct Epoch {
  uint32_t Barriers;
  // Since its last block barrier:
  /// Rises at each warp barrier and release.
  uint32_t Clock;
  /// Above the Clock of every access that a warp barrier has ordered before it.
  uint32_t Met;
  /// The lanes that those warp barriers have heard from. See also
  /// Progress::MetByAll.
  uint32_t Lanes;
};

/// Says that a thread knows every release on a channel, up to a time.
struct Stamp {
  static constexpr unsigned ChannelBits = 16;

  static Stamp of(uint64_t Time, uint16_t Channel) {
    return {Time << ChannelBits | Channel};
  }
  uint64_t time() const { return Bits >> ChannelBits; }
  /// An index of abi::HandoffTables::Clocks.
  uint16_t channel() const { return Bits; }

  uint64_t Bits;
};

/// The place in \p Stamps of the one for \p Channel, or else of the oldest. The
/// loop has no exit, so that its loads overlap: they often miss the L1 cache.
template <class Array>
unsigned placeFor(const Array &Stamps, uint16_t Channel) {
  unsigned Place = 0;
  uint64_t Least = UINT64_MAX;
#pragma unroll
  for (unsigned I = 0; I < sizeof Stamps / sizeof(Stamp); ++I) {
    const Stamp Each = Stamps[I];
    const uint64_t Rank = Each.channel() == Channel ? 0 : Each.time() + 1;
    Place = Rank < Least ? I : Place;
    Least = Rank < Least ? Rank : Least;
  }
  return Place;
}

struct KnownReleases {
  bool includes(Stamp Release) const {
    if (Release.time() <= Floor)
      return true;
    const Stamp Known = Stamps[placeFor(Stamps, Release.channel())];
    return Known.channel() == Release.channel() && Release.Bits <= Known.Bits;
  }

  /// These return whether anything was new.
  bool learn(Stamp Release) {
    if (Release.time() <= Floor)
      return false;
    Stamp &Old = Stamps[placeFor(Stamps, Release.channel())];
    if (Release.Bits <= Old.Bits)
      return Old.channel() != Release.channel() && learnAllUpTo(Release.time());
    if (Old.channel() != Release.channel())
      learnAllUpTo(Old.time());
    Old = Release;
    Latest = Latest < Release.time() ? Release.time() : Latest;
    return true;
  }
  bool learnAllUpTo(uint64_t Time) {
    if (Time <= Floor)
      return false;
    Floor = Time;
    Latest = Latest < Time ? Time : Latest;
    return true;
  }

  Stamp Stamps[abi::ChannelClock::MostInherited];
  /// Every release up to this time counts as known, whatever its channel.
  uint64_t Floor;
  /// The time of the latest known release, or 0.
  uint64_t Latest;
};

/// A fence, or the release that is part of an instruction.
struct Fence {
  Epoch At;
  /// KnownReleases::Latest at the fence.
  uint64_t Knew;
  /// The lanes had exchanged values, so their earlier reads were complete.
  bool CoversWarpsReads;
  bool IsMade;
};

/// The thread, as the code that stays a call sees it.
struct Participant {
  /// The address of the abi::CheckerState.
  uint64_t State;
  /// Its launch. See momentOf.
  uint64_t Grid, Replay;
  /// The low abi::Accessor::BlockBits of its block's number.
  uint32_t Block;
  uint32_t Index;
  Epoch Now;
  bool HasExchanged;
};

/// One step of a hand-off, for Steps.h.
struct Request {
  enum Kind : uint8_t {
    Fence,
    Signal,
    Arrive,
    Acquire,
    /// An Acquire at the end of a barrier that other threads leave too.
    Wake,
    /// The two sides of __syncthreads and __syncwarp, which only pass on what
    /// the threads know.
    Share,
    Collect,
  };

  /// 0 for abi::Channel::Unknown.
  uint64_t Channel;
  Kind Step;
  abi::Scope Reach;
  /// A flag is a channel for each of its 4-byte words, since a thread may poll
  /// it with another width.
  uint8_t Words;
};

/// Stays in local memory, apart from the Thread, which may go to registers.
struct Knowledge {
  /// Who has yet to hear of the thread's latest fence or knowledge.
  enum Audience : uint8_t { Warp = 1, Block = 2 };
  /// The flags that are told apart after one fence. More than this are data, or
  /// counters in a loop, where a release each would be slow.
  static constexpr uint8_t MostSignals = 16;

  void noteNews() {
    NewsFor = Warp | Block;
    SignalsLeft = MostSignals;
    LastSignalled = 0;
  }
  bool hasNewsFor(const Request &Flag) const {
    return SignalsLeft && (!Flag.Channel || Flag.Channel != LastSignalled ||
                           Flag.Words > LastWords);
  }
  /// For when their releases have reached all threads that they could.
  void forgetFences() {
    for (Fence &Each : Fences)
      Each.IsMade = false;
  }

  Participant Self;
  Request Next;
  KnownReleases Known;
  /// The latest of each abi::Scope, unless a wider one has followed it.
  Fence Fences[3];
  /// The flag that has been told all that there is to tell.
  uint64_t LastSignalled;
  uint8_t LastWords;
  /// A HopperThread lies abi::KnowledgeSize bytes on.
  bool HasHopperState;
  /// A bit for each barrier that the kernel uses both with and without a count.
  uint16_t MixedBarriers;
  uint8_t SignalsLeft;
  uint8_t NewsFor;
  bool KernelExchanges;
  /// It has exchanged values with other lanes since it last learned from them.
  bool HasHeardWarp;
  /// HandoffTables::Launch::ReadFlag already tells of it.
  bool HasReadFlag;
  /// At its cluster's barrier. The count may be wrong if an arrival of the
  /// kernel has a predicate.
  uint8_t ClusterArrivals;
  bool MaySkipArrivals;
};
static_assert(sizeof(Knowledge) <= abi::KnowledgeSize);

} // namespace cudasan::device

#endif
