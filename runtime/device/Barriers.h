// Finds threads of one block that wait at different __syncthreads.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_BARRIERS_H
#define CUDASAN_RUNTIME_DEVICE_BARRIERS_H

#include "Thread.h"

namespace cudasan::device {

/// The first thread to come leaves its site for the others to compare.
inline void checkBarrier(const Thread &Self, uint32_t Site, uint64_t CallPath) {
  constexpr unsigned AddressBits = 48;
  auto &Meetings = Self.tables()->Meetings;
  Global<abi::Cell> *Meeting = &Meetings[((Self.Launch >> 32) + Self.Block) %
                                         (sizeof Meetings / sizeof(abi::Cell))];
  const abi::Cell Own = {mix(Self.Launch, Self.Block) + Self.Barriers,
                         uint64_t{Self.Index} << AddressBits | nodeOf(Site)};
  abi::Cell First = loadCell(Meeting);
  if (First.Key != Own.Key) {
    storeCell(Meeting, Own);
    First = loadCell(Meeting);
  }
  const uint64_t OtherSite = First.Contents % (1ULL << AddressBits);
  if (First.Key == Own.Key && OtherSite != nodeOf(Site))
    reportFinding(Site, CallPath, Self.LaunchKey, 0, 0,
                  First.Contents >> AddressBits, 0, OtherSite);
}

} // namespace cudasan::device

#endif
