// When each block last read a flag, wrote one and made a release. That rules
// most hand-offs out cheaply, and judges those that have no fence.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HANDOFFS_SUMMARIES_H
#define CUDASAN_RUNTIME_DEVICE_HANDOFFS_SUMMARIES_H

#include "Channels.h"

namespace cudasan::device {

inline Global<uint64_t> &latest(const Progress &Self, uint64_t Block,
                                uint32_t Kind) {
  return entryOf(Self.tables()->Handoffs.Summaries, Block)[Kind];
}

inline Global<uint64_t> &latestSignalOfWarp(const Progress &Self,
                                            uint32_t Block, uint32_t Thread) {
  return entryOf(Self.tables()->Handoffs.WarpSignals,
                 Block * (WarpSize + 1) + Thread / WarpSize);
}

/// Comes before the operation, so that whoever sees its effect sees this too.
/// \p Kinds has a bit for each abi::Handoff.
inline void summarize(Thread &Self, uint32_t Kinds) {
  Kinds &= ~Self.Noted & ((1U << abi::SummarizedHandoffs) - 1);
  if (!Kinds)
    return;
  Self.Noted |= Kinds;
  if (Self.hasKnowledge() && Kinds >> abi::Signals & 1)
    Kinds |= 1U << abi::SummarizedHandoffs;
  const uint64_t Now =
      latestMoment(Self.State, Self.Grid, Self.Replay, Self.Now.Barriers);
#pragma nounroll
  for (; Kinds; Kinds &= Kinds - 1) {
    const uint32_t Kind = __builtin_ctz(Kinds);
    if (raise(Kind < abi::SummarizedHandoffs
                  ? latest(Self, Self.Block, Kind)
                  : latestSignalOfWarp(Self, Self.Block, Self.Index),
              Now))
      __nvvm_membar_gl();
  }
}

/// Whether \p Latest is no earlier than this launch's barrier \p Since.
inline bool isSince(const Progress &Self, Global<uint64_t> &Latest,
                    uint32_t Since) {
  return current(Latest) >= momentOf(Self.Replay, Self.Grid, Since);
}

} // namespace cudasan::device

#endif
