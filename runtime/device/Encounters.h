// Finishes the race check of an access that has met a record of another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_ENCOUNTERS_H
#define CUDASAN_RUNTIME_DEVICE_ENCOUNTERS_H

#include "RaceCells.h"

namespace cudasan::device {

/// RaceCheck, which is inlined, dismisses the records that barriers order and
/// the reads that meet reads. It passes any other record to a call of this, in
/// First. It replaces none that another thread would then miss.
struct Encounter : Conflict {
  void resolve() {
    const RaceCells Place = {Made, Written, Cells, Key};
    const abi::Cell Met = First;
    First = {};
    writes(Made.Own) ? finishWrite(Place, Met) : finishShare(Place, Met);
    if (!First.Key)
      return;
    if (!Base && !Made.IsInGlobal)
      Base = Address - sharedOffsetOf(Address);
    __cudasan_judge_in_memory(localPointer<Conflict>(*this));
  }

  uint64_t Key;
  /// If a write is not, First is the write that it has to replace.
  bool IsRecorded;
  bool MeetsSharers;

private:
  void meet(abi::Cell C) {
    if (!First.Key && isSamePlace(C.Key, Key) &&
        Made.conflictsWith(Self, who(C)))
      First = C;
  }

  bool agreesWith(abi::Cell C) const {
    return isSamePlace(C.Key, Key) && writes(who(C)) &&
           who(C).Value == Made.Own.Value &&
           Made.Own.Value != abi::UnknownValue &&
           !Self.tables()->ReportsSameValues && Made.mayAgree(Self, who(C));
  }

  abi::Cell ownCellAfter(abi::Cell Other) const {
    Accessor Record = Made.Own;
    if (agreesWith(Other))
      Record.Kind = static_cast<unsigned>(abi::Touch::AgreedWrite);
    return {Key, Record.packed()};
  }

  void finishWrite(const RaceCells &Place, abi::Cell Other) {
    abi::Cell Record = ownCellAfter(Other);
    // Other may have been replaced by now, and the swap finds that out. A write
    // that joins an agreement makes none: a whole grid might queue for one
    // flag.
    const bool Joins = is(who(Record), abi::Touch::AgreedWrite) &&
                       is(who(Other), abi::Touch::AgreedWrite);
    const bool HasSwapped =
        !IsRecorded && !Joins && replaceCell(Written, Other, Record);
    Record = ownCellAfter(Other);
    const bool Agrees = is(who(Record), abi::Touch::AgreedWrite);
    if (!Agrees)
      meet(Other);
    if (!HasSwapped && (!IsRecorded || Agrees))
      storeCell(Written, Record);
    if (!MeetsSharers)
      return;
    if (const abi::Cell Sharer = loadCell(Place.sharer(0));
        Place.isCurrent(Sharer)) {
      meet(Sharer);
      meet(loadCell(Place.sharer(1)));
    }
  }

  void finishShare(const RaceCells &Place, abi::Cell Met) {
    meet(Met);
    if (IsRecorded)
      return;
    meet(loadCell(Place.sharer(1)));
    Place.share(Self, [&](abi::Cell Found, bool IsReplaced) {
      meet(Found);
      if (IsReplaced && Place.isCurrent(Found) &&
          is(who(Found), abi::Touch::Read) != is(Made.Own, abi::Touch::Read))
        keepAsWritten(Found);
      return false;
    });
    // A sharer that came meanwhile may have seen only the record that this one
    // has replaced.
    meet(loadCell(Place.sharer(1)));
    meet(loadSettledCell(Written));
  }

  /// An atomic cannot stand for a read, nor a read for an atomic. But the two
  /// together clash with all that an earlier write would, and can take its
  /// cell.
  void keepAsWritten(abi::Cell Displaced) {
    const abi::Cell Last = loadSettledCell(Written);
    meet(Last);
    if (!isSamePlace(Last.Key, Key) || !writes(who(Last)) ||
        (who(Last).Barriers != Made.Own.Barriers &&
         !is(who(Last), abi::Touch::PendingWrite)))
      storeCell(Written, Displaced);
  }
};

} // namespace cudasan::device

#endif
