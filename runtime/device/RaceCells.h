// The three cells of the race shadow that stand for one place in memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_RACECELLS_H
#define CUDASAN_RUNTIME_DEVICE_RACECELLS_H

#include "Conflicts.h"

namespace cudasan::device {

/// One cell records the last write, and two record sharers: reads and atomics.
struct RaceCells : OwnAccess {
  abi::Cell ownCell() const { return {Key, Own.packed()}; }
  abi::Cell *sharer(unsigned Which) const {
    return Written + uint64_t{Cells} * (Which + 1);
  }
  bool isCurrent(abi::Cell C) const { return isSamePlace(C.Key, Key); }
  bool isConcurrent(const Progress &Self, abi::Cell C) const {
    return both(isCurrent(C), !follows(Self, who(C)));
  }

  /// Whether a sharer's record could conflict with this read or atomic, or
  /// stand for more than its own would.
  bool isUnlike(abi::Cell C) const {
    return both(isCurrent(C), either(who(C).Kind != Own.Kind,
                                     both(is(Own, abi::Touch::BlockAtomic),
                                          !isSameBlock(who(C), Own))));
  }

  /// Records a read or an atomic. Of unordered sharers the two furthest apart
  /// are kept. Whatever is ordered after both is then after all, but for warp
  /// barriers with partial masks. Where hand-offs may have ordered the old
  /// ones, the latest wins a tie.
  ///
  /// \p StopsAt is given each record that it finds, and whether that is about
  /// to be replaced. Returns false as soon as that returns true.
  template <class Visitor>
  bool share(const Progress &Self, Visitor StopsAt) const {
    abi::Cell First = loadCell(sharer(0));
    if (!isConcurrent(Self, First) && !(IsInGlobal && First == ownCell())) {
      if (StopsAt(First, true))
        return false;
      const abi::Cell Lost = recordIn(sharer(0));
      // Lanes that read one place all store to its cell, and one of them stays.
      First = loadCell(sharer(0));
      if (isConcurrent(Self, Lost)) {
        storeCell(sharer(1), Lost);
        if (StopsAt(Lost, false))
          return false;
      }
    }
    if (!isConcurrent(Self, First))
      return true;
    auto IsFurther = [&](abi::Cell C, unsigned Margin) {
      return both(isConcurrent(Self, C),
                  distance(who(First), who(C)) >=
                      distance(who(First), Own) + Margin);
    };
    const abi::Cell Second = loadCell(sharer(1));
    const bool Stays = IsFurther(Second, Self.hasKnowledge());
    if (StopsAt(First, false) || StopsAt(Second, !Stays))
      return false;
    if (Stays)
      return true;
    const abi::Cell Lost = recordIn(sharer(1));
    if (IsFurther(Lost, 1))
      storeCell(sharer(1), Lost);
    // A nearer thread may have stored at the same time, without seeing this.
    else if (const abi::Cell Kept = loadCell(sharer(1));
             both(isConcurrent(Self, Kept), !IsFurther(Kept, 0)))
      storeCell(sharer(1), ownCell());
    return !StopsAt(Lost, false);
  }

  abi::Cell *Written = nullptr;
  /// In each plane of the shadow.
  uint32_t Cells = 0;
  uint64_t Key = 0;

private:
  unsigned distance(Accessor A, Accessor B) const {
    return !isSameBlock(A, B) + !isSameWarp(A, B);
  }

  /// Returns the record that it overwrites, but for one that comes between its
  /// load and its store. An exchange would queue up where many threads read one
  /// place.
  abi::Cell recordIn(abi::Cell *Sharer) const {
    const abi::Cell Lost = loadCell(Sharer);
    storeCell(Sharer, ownCell());
    return Lost;
  }
};

} // namespace cudasan::device

#endif
