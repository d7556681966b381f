// Tells the phases of a cluster's barrier, and of a grid's, apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One block may come to the next phase while another has yet to wake from this
// one. With one channel, the sleeper would learn of that later arrival too, and
// all races between the two phases would be missed. So two channels take turns.

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_PHASES_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_PHASES_H

#include "Channels.h"

namespace cudasan::device {

/// The counter of cooperative groups' `grid.sync()`. It is the second word of
/// the driver's workspace: see cooperative_groups/details/driver_abi.h.
inline uint64_t addressOfGridBarrier() {
  uint32_t High = 0, Low = 0;
  asm("mov.u32 %0, %%envreg1;" : "=r"(High));
  asm("mov.u32 %0, %%envreg2;" : "=r"(Low));
  return (uint64_t{High} << 32 | Low) + sizeof(uint32_t);
}

/// The channel for the phase of \p Asked, or 0 if that is of neither barrier.
inline uint64_t channelOfPhase(Knowledge &Own, const Request &Asked) {
  const bool Arrives =
      Asked.Step == Request::Arrive || Asked.Step == Request::Signal;
  if (kindOf(Asked.Channel) == LocalChannel::ClusterBarrier) {
    Own.ClusterArrivals += Arrives;
    return Asked.Channel + (Own.MaySkipArrivals ? 0 : Own.ClusterArrivals % 2);
  }
  const uint64_t Counter = addressOfGridBarrier();
  if (!Asked.Channel || Asked.Channel != Counter / sizeof(uint32_t))
    return 0;
  // A phase's last arrival flips the top bit. It cannot flip again before this
  // block has arrived anew.
  const bool IsOdd = *reinterpret_cast<volatile uint32_t *>(Counter) >> 31;
  return channelOf(LocalChannel::GridBarrier, 0, IsOdd == Arrives);
}

} // namespace cudasan::device

#endif
