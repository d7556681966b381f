// What a thread does around each instruction that takes part in a hand-off.
// This code may be inlined, and calls Steps.h only if there is work to do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_HOOKS_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_HOOKS_H

#include "Summaries.h"

namespace cudasan::device {

inline void startKnowledge(Thread &Self, uint16_t MixedBarriers,
                           bool KernelExchanges, bool MaySkipArrivals) {
  Knowledge &New = Self.knowledge();
  New = {};
  New.Self = {Self.State, Self.Grid, Self.Replay, Self.shortBlock(),
              Self.Index, {},        false};
  New.MixedBarriers = MixedBarriers;
  New.KernelExchanges = KernelExchanges;
  New.MaySkipArrivals = MaySkipArrivals;
}

inline void takeStep(const Progress &Self, const Request &Step) {
  Knowledge &Own = Self.knowledge();
  Own.Self.Now = Self.Now;
  // A release has room for only one set of lanes.
  if (Self.MetByAll)
    Own.Self.Now.Lanes = ~0U;
  Own.Self.HasExchanged = Self.HasExchanged;
  Own.Next = Step;
  __cudasan_take_handoff_step(localPointer(Own));
}

/// \p Place is the address of a flag or an mbarrier, or a barrier's number.
inline Request requestFor(const Thread &Self, Request::Kind Step,
                          abi::Channel Through, int64_t Place, uint64_t Size) {
  constexpr uint64_t WidestFlag = 16;
  Request Made = {0, Step, {}, 1};
  if (Through == abi::Channel::NamedBarrier) {
    Made.Channel =
        channelOf(LocalChannel::NamedBarrier, Self.shortBlock(), Place);
  } else if (Through == abi::Channel::ClusterBarrier) {
    Made.Channel = channelOf(LocalChannel::ClusterBarrier,
                             clusterOf(Self.shortBlock()), 0);
  } else if (Through == abi::Channel::Memory && Size <= WidestFlag) {
    Made.Channel = channelAt(Place, Self.shortBlock());
    // An mbarrier is always used whole.
    if (Step != Request::Wake && Step != Request::Arrive)
      Made.Words = (Size + 3) / 4;
  }
  return Made;
}

inline bool mayBeShared(abi::Channel Through, int64_t Place, uint64_t Size) {
  return Through != abi::Channel::Memory ||
         (Size && spaceOf(Place) != abi::Space::Local);
}

inline void signal(Thread &Self, bool Arrives, abi::Scope Reach,
                   abi::Channel Through, int64_t Place, uint64_t Size) {
  if (!Self.hasKnowledge() || !mayBeShared(Through, Place, Size))
    return;
  const Knowledge &Own = Self.knowledge();
  Request Step = requestFor(Self, Arrives ? Request::Arrive : Request::Signal,
                            Through, Place, Size);
  Step.Reach = Reach;
  if (Arrives || Own.HasHeardWarp || Own.hasNewsFor(Step))
    takeStep(Self, Step);
}

inline void acquire(Thread &Self, bool Wakes, abi::Channel Through,
                    int64_t Place, uint64_t Size) {
  if (Self.hasKnowledge() && mayBeShared(Through, Place, Size))
    takeStep(Self, requestFor(Self, Wakes ? Request::Wake : Request::Acquire,
                              Through, Place, Size));
}

/// Threads may meet others here that gave a count, which makes the barrier a
/// named one for them.
inline bool isMixed(const Thread &Self, uint32_t Barrier) {
  return Self.knowledge().MixedBarriers >> Barrier % 16 & 1;
}

inline Request blockBarrierStep(const Thread &Self, Request::Kind Step) {
  return {channelOf(LocalChannel::BlockBarrier, Self.shortBlock(),
                    Self.Now.Barriers),
          Step,
          {},
          1};
}

/// Before a block barrier, and at the thread's end, since a barrier does not
/// wait for threads that have exited.
inline void shareWithBlock(Thread &Self, uint32_t Barrier) {
  if (!Self.hasKnowledge())
    return;
  const bool IsMixed = isMixed(Self, Barrier);
  if (IsMixed)
    summarize(Self, 1U << abi::Acquires | 1U << abi::ReleasesToBlock);
  if (IsMixed || Self.knowledge().NewsFor & Knowledge::Block)
    takeStep(Self, IsMixed ? requestFor(Self, Request::Arrive,
                                        abi::Channel::NamedBarrier, Barrier, 0)
                           : blockBarrierStep(Self, Request::Share));
}

/// After a block barrier, and before the thread counts it.
inline void collectFromBlock(Thread &Self, uint32_t Barrier) {
  if (!Self.hasKnowledge())
    return;
  const bool IsMixed = isMixed(Self, Barrier);
  takeStep(Self, IsMixed ? requestFor(Self, Request::Wake,
                                      abi::Channel::NamedBarrier, Barrier, 0)
                         : blockBarrierStep(Self, Request::Collect));
  if (IsMixed)
    return;
  // The whole block knows the same now, the thread's own fences included.
  Knowledge &Own = Self.knowledge();
  Own.NewsFor = 0;
  Own.forgetFences();
}

inline bool hasNewsForWarp(const Thread &Self) {
  return Self.hasKnowledge() && Self.knowledge().NewsFor & Knowledge::Warp;
}

/// After a warp barrier at which any lane has news, every lane in \p Mask calls
/// this, with or without a thread at \p Address.
inline void shareWithWarp(uint64_t Address, uint32_t Mask) {
#pragma nounroll
  for (int Collects = 0; Collects < 2; ++Collects) {
    Thread::at(Address, [&](Thread &Self) {
      if (Collects ? !Self.hasKnowledge() : !hasNewsForWarp(Self))
        return;
      takeStep(Self, {channelOf(LocalChannel::WarpBarrier, Self.shortBlock(),
                                Self.Index / WarpSize),
                      Collects ? Request::Collect : Request::Share,
                      {},
                      1});
      // Lanes outside the mask have yet to hear it.
      if (Collects && Mask == ~0U)
        Self.knowledge().NewsFor &= ~Knowledge::Warp;
    });
    __nvvm_bar_warp_sync(Mask);
  }
}

} // namespace cudasan::device

#endif
