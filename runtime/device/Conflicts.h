// Reports two accesses that no barrier orders, unless something excuses them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_CONFLICTS_H
#define CUDASAN_RUNTIME_DEVICE_CONFLICTS_H

#include "Ordering.h"

namespace cudasan::device {

/// The low bits of a race cell's key: its site's distance from Progress::Sites,
/// or 0 if that is too far.
constexpr unsigned SiteBits = 20;

inline bool isSamePlace(uint64_t Key, uint64_t OtherKey) {
  return !((Key ^ OtherKey) >> SiteBits);
}

inline abi::Accessor who(abi::Cell C) {
  return __builtin_bit_cast(abi::Accessor, C.Contents);
}
inline bool is(abi::Accessor A, abi::Touch Kind) {
  return A.Kind == static_cast<unsigned>(Kind);
}
inline bool writes(abi::Accessor A) {
  return A.Kind >= static_cast<unsigned>(abi::Touch::Write);
}

struct Conflict {
  void judge() const {
    if (isHarmless())
      return;
    if (!is(who(Earlier), abi::Touch::PendingWrite) &&
        mayBeHandedOff(Self, Own, who(Earlier))) {
      if (__cudasan_context.CountUnknown)
        add(Self.tables()->Excused, 1);
      return;
    }
    const int64_t OtherSite =
        static_cast<int64_t>(Earlier.Key << (64 - SiteBits)) >> (64 - SiteBits);
    reportFinding(
        Site, CallPath, Self.LaunchKey, Address, Size, Base, Earlier.Contents,
        OtherSite ? Self.Sites + OtherSite * sizeof(abi::TextNode) : 0);
  }

  /// A read that follows one of several agreeing writes is not changed by the
  /// rest.
  bool isHarmless() const {
    const abi::Accessor Read = writes(Own) ? who(Earlier) : Own;
    if (!is(Read, abi::Touch::Read) ||
        !(Read.Value & abi::MayFollowWriteFlag) ||
        writes(Own) == writes(who(Earlier)))
      return false;
    // A cell that has been taken over must not raise an alarm.
    const abi::Cell Last = loadSettledCell(Written);
    return !isSamePlace(Last.Key, Earlier.Key) ||
           is(who(Last), abi::Touch::AgreedWrite);
  }

  Progress Self;
  abi::Accessor Own;
  abi::Cell Earlier;
  Global<abi::Cell> *Written;
  uint32_t Site;
  uint64_t CallPath;
  int64_t Address;
  uint64_t Size;
  int64_t Base;
};

} // namespace cudasan::device

#endif
