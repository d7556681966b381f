// Checks an ordinary access of shared memory that may be another block's, or
// that an asynchronous operation may use.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_ORDINARY_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_ORDINARY_H

#include "Exits.h"
#include "Lines.h"

namespace cudasan::device {

inline void checkOrdinaryAccess(Thread &Self, RaceCheck::Access Made,
                                abi::Touch Kind, uint32_t Value) {
  const SharedPlace Where = SharedPlace::at(Self, Made.Address);
  // A kernel of another kind may call the same function.
  const bool IsFollowed = HopperThread::isKeptBy(Self);
  if (!Where || !Self.OfShared.Bits ||
      (!IsFollowed && Where.Owner != Self.Block))
    return;
  const int64_t Window = Where.Address - Where.Offset;
  Kind = followCopy(Self, Made, Where.Offset, Kind, Value);
  Made.Address = Where.Address;
  if (!Made.Base)
    Made.Base = Window;
  RaceCheck(Self, Made, Kind, Value)
      .inSharedOf(Where.Owner, blockBitsInShared(Self), Where.Offset);
  if (!IsFollowed)
    return;
  visit(Self, Where, Made.Size, Made.Site, Kind, Made.Marks & abi::MayBeFlag);
  LineCheck Asked = {Self,
                     Where.Owner,
                     0,
                     {0, 0, makerOf(Self, Made.Site, 0)},
                     Kind != abi::Touch::Read,
                     /*IsAsynchronous=*/false,
                     0,
                     Window,
                     Made.Base,
                     Made.Size,
                     Made.CallPath};
  checkLines(Asked, Where.Offset);
}

} // namespace cudasan::device

#endif
