// Carries out one step of a hand-off. This code stays a call.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_STEPS_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_STEPS_H

#include "Clocks.h"
#include "Phases.h"
#include "Releases.h"

namespace cudasan::device {

/// Lanes that exchange values have waited for each other. That orders no write,
/// but code relies on it to pass on a flag that one lane has read, or to wait
/// for the other lanes' fences. An exchange is too frequent to be a step, so
/// lanes tell this channel at once, and listen to it when they have to.
inline uint64_t exchangeChannel(const Participant &Self) {
  return channelOf(LocalChannel::WarpExchange, Self.Block,
                   Self.Index / WarpSize);
}

inline void learnFromWarp(Knowledge &Own) {
  if (Own.HasHeardWarp &&
      Clock(Own.Self, exchangeChannel(Own.Self))
          .teach(Own.Known, momentOf(Own.Self.Replay, Own.Self.Grid, 0)))
    Own.noteNews();
  Own.HasHeardWarp = false;
}

class HandoffStep {
public:
  explicit HandoffStep(Knowledge &Own)
      : Own(Own), Self(Own.Self), Log(Self),
        Launch(momentOf(Self.Replay, Self.Grid, 0)) {}

  void run() {
    Request Asked = Own.Next;
    const bool Listens = Asked.Step == Request::Acquire ||
                         Asked.Step == Request::Wake ||
                         Asked.Step == Request::Collect;
    if (const uint64_t Phase = channelOfPhase(Own, Asked))
      Asked.Channel = Phase;
    else if (Listens && Asked.Step != Request::Collect)
      noteReadOfFlag();
    learnFromWarp(Own);
    const bool HasLearned = Listens && listen(Asked);
    if (Asked.Step == Request::Fence)
      noteFence(Asked.Reach);
    const bool HasNews = HasLearned || Asked.Step == Request::Fence;
    if (HasNews)
      Own.noteNews();
    // Both cases share one call of `tell`, which is inlined.
    Request Message = Asked;
    bool Tells = Asked.Step != Request::Signal || Own.hasNewsFor(Asked);
    if (Listens || Asked.Step == Request::Fence) {
      Message = {exchangeChannel(Self), Request::Share, {}, 1};
      Tells = HasNews && Own.KernelExchanges && Asked.Step != Request::Collect;
    }
    if (Tells)
      tell(Message);
    // Other threads are waking from the same barrier. If this one came to the
    // barrier again first, they would take that for the round that woke them.
    if (Asked.Step == Request::Wake && HasLearned)
      giveWay();
  }

private:
  Fence fenceNow() const {
    return {Self.Now, Own.Known.Latest, Self.HasExchanged, /*IsMade=*/true};
  }

  void noteFence(abi::Scope Reach) {
#pragma nounroll
    for (unsigned I = 0; I < static_cast<unsigned>(Reach); ++I)
      Own.Fences[I].IsMade = false;
    Own.Fences[static_cast<unsigned>(Reach)] = fenceNow();
  }

  /// The fence of `listen` comes after it.
  void noteReadOfFlag() {
    if (!Own.HasReadFlag)
      raise(Log.notes().ReadFlag,
            latestMoment(Self.State, Self.Grid, Self.Replay, 0));
    Own.HasReadFlag = true;
  }

  /// Then any wait may have been for any release that came before it.
  bool isUntraced() const { return current(Log.notes().Untraced) >= Launch; }

  /// So may a wait on a flag in global memory, if an unchecked kernel could
  /// have set that on seeing another flag.
  bool mayAwaitAnyRelease(uint64_t Channel) const {
    // The two loads overlap.
    const bool MayHaveRelays =
        current(globalPointer<abi::CheckerState>(Self.State)->MayHaveRelays);
    return isUntraced() || (MayHaveRelays && isInGlobalMemory(Channel));
  }

  Global<abi::Cell> *releaserOf(uint64_t Flag) const {
    // The words of a wide flag share an entry.
    return &entryOf(tablesOf(Self).Releasers, mix(0, Flag / 4) >> 32);
  }

  /// Launches do not share clocks. But this one may pass what it has read back
  /// to the launch that wrote it.
  void noteReadOfOtherLaunch(uint64_t Flag) const {
    const abi::Cell Releaser = loadCell(releaserOf(Flag));
    if (Releaser.Contents != Self.Grid &&
        raise(entryOf(tablesOf(Self).Launches, Releaser.Contents).Untraced,
              Releaser.Key))
      __nvvm_membar_gl();
  }

  bool listen(const Request &To) {
    // The program's load comes first, as its store comes last in `tell`.
    if (To.Step != Request::Collect)
      __nvvm_membar_gl();
    if (isInGlobalMemory(To.Channel))
      noteReadOfOtherLaunch(To.Channel);
    if (To.Step != Request::Collect &&
        (!To.Channel || mayAwaitAnyRelease(To.Channel)))
      return Own.Known.learnAllUpTo(Log.now());
    bool IsNew = false;
#pragma nounroll
    for (unsigned Word = 0; Word < To.Words; ++Word)
      IsNew |= Clock(Self, To.Channel + Word).teach(Own.Known, Launch);
    return IsNew;
  }

  void tell(Request To) {
    const uint64_t Latest = latestMoment(Self.State, Self.Grid, Self.Replay, 0);
    if (To.Step == Request::Signal) {
      Own.LastSignalled = To.Channel;
      Own.LastWords = To.Words;
      if (!--Own.SignalsLeft || !To.Channel || isUntraced())
        To.Channel = Own.SignalsLeft = 0;
    }
    const Stamp Made = release(To, Latest);
    if (!To.Channel) {
      raise(Log.notes().Untraced, Latest);
      Own.forgetFences();
    }
    if (isInGlobalMemory(To.Channel))
      storeCell(releaserOf(To.Channel), {Latest, Self.Grid});
    // Whoever reads the clock then finds the release in the log.
    if (Made.Bits)
      __nvvm_membar_gl();
#pragma nounroll
    for (unsigned Word = 0; To.Channel && Word < To.Words; ++Word)
      Clock(Self, To.Channel + Word).hear(Own.Known, Made, Latest);
    __nvvm_membar_gl();
  }

  /// Logs the thread's fences, and returns the last one's stamp, or zero.
  Stamp release(const Request &To, uint64_t Latest) const {
    const uint16_t Channel = Clock::indexOf(Self, To.Channel);
    const auto Reach = static_cast<unsigned>(To.Reach);
    const bool Arrives = To.Step == Request::Arrive;
    Stamp Last = {};
#pragma nounroll
    for (unsigned I = Arrives ? Reach : 0;
         I < sizeof Own.Fences / sizeof(Fence); ++I)
      if (const Fence Each = Arrives && I == Reach ? fenceNow() : Own.Fences[I];
          Each.IsMade)
        Last = Stamp::of(
            Log.add(Each, static_cast<abi::Scope>(I), Channel, Latest),
            Channel);
    return Last;
  }

  Knowledge &Own;
  const Participant &Self;
  const ReleaseLog Log;
  const uint64_t Launch;
};

} // namespace cudasan::device

#endif
