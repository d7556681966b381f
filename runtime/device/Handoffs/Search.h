// Searches the log for a known release that covers an earlier access.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_SEARCH_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_SEARCH_H

#include "Releases.h"

namespace cudasan::device {

struct EarlierAccess {
  uint32_t Block, Thread, Barriers, Clock;
  bool IsRead;
};

/// In rising order of how near the access came to being ordered.
enum class HandedOff : uint8_t {
  NeverReleased,
  NotAwaited,
  OutOfScope,
  /// The log has lost what would tell.
  Perhaps,
  Yes,
};

class ReleaseSearch {
public:
  ReleaseSearch(const Knowledge &Own, const EarlierAccess &Access)
      : Own(Own), Self(Own.Self), Log(Self), Access(Access),
        Launch(momentOf(Self.Replay, Self.Grid, 0)),
        Needed(Access.Block == Self.Block ? abi::Scope::Block
               : clusterOf(Access.Block) == clusterOf(Self.Block)
                   ? abi::Scope::Cluster
                   : abi::Scope::Device) {}

  HandedOff run() {
    // Within a block, only accesses between the same two barriers conflict. So
    // the cluster's list would have nothing that the other two lack.
    const unsigned Kinds = Needed == abi::Scope::Block ? 2 : ListKinds;
#pragma nounroll
    for (unsigned Kind = 0; Kind < Kinds && Best != HandedOff::Yes; ++Kind)
      search(static_cast<List>(Kind));
    return Best;
  }

private:
  void search(List Kind) {
    constexpr int MostSteps = 256;
    uint64_t Time = Log.lastIn(Kind, Access.Block, Access.Thread);
#pragma nounroll
    for (int Steps = 0; Time && Best != HandedOff::Yes; ++Steps) {
      Release Next;
      if (Steps == MostSteps || !Log.read(Time, Next)) {
        if (Time > Log.startOf(Launch))
          improve(HandedOff::Perhaps);
        return;
      }
      if (cameBefore(Next, Kind))
        return;
      weigh(Next, Time);
      const int32_t Back = Next.Back[static_cast<unsigned>(Kind)];
      Time = Back == Release::NoPrevious ? 0 : Time - Back;
    }
  }

  /// Whether \p Made, and so the rest of its list, is older than the access.
  bool cameBefore(const Release &Made, List Kind) const {
    if (Made.Launch != ReleaseLog::tagOf(Launch) ||
        Made.Block != Access.Block || hasTooManyBlocks())
      return false;
    if (Made.Thread == Access.Thread && Made.BarriersThen == Access.Barriers)
      return Made.ClockThen < Access.Clock;
    // With mixed barriers, a block's threads differ in their counts.
    return Made.BarriersThen < Access.Barriers &&
           (!Own.MixedBarriers ||
            (Kind == List::OfThread && Made.Thread == Access.Thread));
  }

  bool covers(const Release &Made) const {
    if (Made.Block != Access.Block)
      return false;
    if (Made.Barriers != Access.Barriers)
      return Made.Barriers > Access.Barriers;
    if (Made.Thread == Access.Thread)
      return Access.Clock <= Made.Clock;
    return Made.Thread / WarpSize == Access.Thread / WarpSize &&
           ((Access.IsRead && Made.CoversWarpsReads) ||
            (Made.Lanes >> Access.Thread % WarpSize & 1 &&
             Access.Clock < Made.Met));
  }

  void weigh(const Release &Made, uint64_t Time) {
    const bool IsKnown = Own.Known.includes(Stamp::of(Time, Made.Channel));
    if (IsKnown && Made.Reach >= Needed && Time - Made.KnewBack > Widened)
      Widened = Time - Made.KnewBack;
    if (covers(Made) && !IsKnown)
      improve(HandedOff::NotAwaited);
    else if (covers(Made) && Made.Reach >= Needed)
      improve(HandedOff::Yes);
    else if (covers(Made) && Time < Narrow)
      Narrow = Time;
    if (Narrow != UINT64_MAX)
      improve(Narrow <= Widened ? HandedOff::Yes : HandedOff::OutOfScope);
  }

  void improve(HandedOff Found) { Best = Best < Found ? Found : Best; }

  const Knowledge &Own;
  const Participant &Self;
  const ReleaseLog Log;
  const EarlierAccess Access;
  const uint64_t Launch;
  const abi::Scope Needed;

  HandedOff Best = HandedOff::NeverReleased;
  /// A release whose scope is too narrow still serves if a thread within that
  /// scope learned of it, and then made a wide enough one. These are the time
  /// of the first narrow one, and the most that a wide one knew.
  uint64_t Narrow = UINT64_MAX, Widened = 0;
};

} // namespace cudasan::device

#endif
