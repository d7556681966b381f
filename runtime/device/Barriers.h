// Finds threads of one block that wait at different __syncthreads.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_BARRIERS_H
#define CUDASAN_RUNTIME_DEVICE_BARRIERS_H

#include "Thread.h"

namespace cudasan::device {

constexpr unsigned MeetingSiteBits = 48;

/// Two in turn, since some threads come to the next barrier early.
inline Global<abi::Cell> *meetingOf(const Thread &Self) {
  auto &Meetings = Self.tables()->Meetings;
  return &Meetings[(2 * ((Self.Launch >> 32) + Self.Block) +
                    Self.Now.Barriers % 2) %
                   (sizeof Meetings / sizeof(abi::Cell))];
}

inline uint64_t meetingKey(const Thread &Self) {
  return mix(Self.Launch, Self.Block) + Self.Now.Barriers;
}

/// Each thread leaves its site, and one of those stays.
inline void comeToBarrier(Thread &Self, uint32_t Site, uint64_t CallPath) {
  Self.BarrierSite = Site;
  Self.BarrierPath = CallPath;
  storeCell(meetingOf(Self),
            {meetingKey(Self),
             uint64_t{Self.Index} << MeetingSiteBits | nodeOf(Site)});
}

inline void leaveBarrier(Thread &Self) {
  if (Self.BarrierSite) {
    const abi::Cell Last = loadCell(meetingOf(Self));
    const uint64_t OtherSite = Last.Contents % (1ULL << MeetingSiteBits);
    if (Last.Key == meetingKey(Self) && OtherSite != nodeOf(Self.BarrierSite))
      reportFinding(Self.BarrierSite, Self.BarrierPath, Self.LaunchKey, 0, 0,
                    Last.Contents >> MeetingSiteBits, 0, OtherSite);
  }
  Self.passBarrier();
}

} // namespace cudasan::device

#endif
