// The table of partly written words of global memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_PARTIALWORDS_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_PARTIALWORDS_H

// Bytes are given as a bit for each of the word's four.

#include "RealData.h"

namespace cudasan::device {

using PartTable = uint32_t;
constexpr PartTable HostTable = 0, KernelTable = 1;

inline abi::PartPlace placeOfPart(uint64_t Address, PartTable Table) {
  return Table == HostTable ? abi::PartPlace::forHost(Address)
                            : abi::PartPlace::forKernels(Address);
}

inline Global<uint64_t> &partEntry(abi::PartPlace Place) {
  return *reinterpret_cast<Global<uint64_t> *>(
      &valueState()->Parts[Place.Index]);
}

/// One with no unwritten bytes, if the word has none in the table.
inline abi::PartialWord partOfWord(uint64_t Address, PartTable Table) {
  const abi::PartPlace Place = placeOfPart(Address, Table);
  const auto Part =
      __builtin_bit_cast(abi::PartialWord, current(partEntry(Place)));
  return Part.Check == Place.Check ? Part : abi::PartialWord();
}

/// For an entry of the kernels', at \p Index, that has come or gone.
inline void countPart(uint32_t Index, abi::PartialWord Part, int Change) {
  if (!Part.Unwritten)
    return;
  const uint64_t Address =
      abi::PartPlace{Index, static_cast<uint32_t>(Part.Check)}.address();
  add(entryFor(valueState()->PartsInLine, Address / abi::LineSize).OfKernels,
      Change);
  add(valueState()->OpenParts.OfKernels, Change);
}

/// \p Change may alter the entry, and is called again if another thread has.
template <class Action>
void changePart(abi::PartPlace Place, PartTable Table, Action Change) {
  Global<uint64_t> &Entry = partEntry(Place);
#pragma nounroll
  for (uint64_t Old = current(Entry);;) {
    const auto Before = __builtin_bit_cast(abi::PartialWord, Old);
    abi::PartialWord After = Before;
    Change(After);
    const auto New = __builtin_bit_cast(uint64_t, After);
    if (New == Old)
      return;
    // Whoever sees an entry has to see it counted.
    const bool Recounts =
        Table == KernelTable &&
        (After.Check != Before.Check || !After.Unwritten != !Before.Unwritten);
    if (Recounts && After.Unwritten) {
      countPart(Place.Index, After, 1);
      __nvvm_membar_gl();
    }
    const bool IsDone = __atomic_compare_exchange_n(
        &Entry, &Old, New, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (Recounts)
      countPart(Place.Index, IsDone ? Before : After, -1);
    if (!IsDone)
      continue;
    if (Table == KernelTable && After.isHidden() != Before.isHidden())
      add(valueState()->HiddenParts.OfKernels, After.isHidden() ? 1 : -1);
    return;
  }
}

/// A store puts \p Value into the bytes \p Own, of which \p Unset are
/// unwritten. \p MayStart is given the word's present entry, if it has one, and
/// says whether to put \p Fresh in its place.
template <class Predicate>
void storeInParts(uint64_t Address, uint32_t Value, uint32_t Own,
                  uint32_t Unset, abi::PartialWord Fresh, Predicate MayStart) {
  const uint32_t Bits = abi::bitsOfBytes(Own);
  Fresh.Grid = gridId();
#pragma nounroll
  for (PartTable Table = HostTable; Table <= KernelTable; ++Table) {
    const abi::PartPlace Place = placeOfPart(Address, Table);
    Fresh.Check = Place.Check;
    changePart(Place, Table, [&](abi::PartialWord &Part) {
      if (Table == KernelTable &&
          MayStart(Part.Check == Fresh.Check ? &Part : nullptr))
        Part = Fresh;
      if (Part.Check != Fresh.Check)
        return;
      Part.Value = (Part.Value & ~Bits) | (Value & Bits);
      Part.Unwritten = (Part.Unwritten & ~Own) | Unset;
    });
  }
}

/// Comes before a store of the bytes \p Own. Other threads may be about to
/// store the word's other bytes, and see the same Poison.
inline void prepareGlobalStore(uint64_t Address, uint32_t Own, uint32_t Value) {
  const bool IsFresh = wordAt(Address) == abi::Poison;
  const uint64_t Grid = gridId() % (1U << abi::PartialWord::GridBits);
  storeInParts(Address, Value, Own, 0,
               {abi::Poison, 0xFU & ~realBytes(Address, 0), 0, 0},
               [&](const abi::PartialWord *Part) {
                 return IsFresh && (!Part || Part->Grid != Grid);
               });
  // Whoever sees the store has to see the entry.
  __nvvm_membar_gl();
}

/// Comes after a store of the bytes \p Own, which has left \p Word there.
inline void finishGlobalStore(uint64_t Address, uint32_t Word, uint32_t Own,
                              uint32_t Unset) {
  // A store of other data would not look for an entry that claimed those.
  Unset &= abi::bytesLikePoison(Word);
  __nvvm_membar_gl();
  storeInParts(Address, Word, Own, Unset, {Word, 0, 0, 0},
               [&](const abi::PartialWord *Part) {
                 return Unset && Word != abi::Poison &&
                        (!Part ||
                         (Part->Value ^ Word) & ~abi::bitsOfBytes(Own));
               });
}

/// An atomic has written the whole word.
inline void closeParts(uint64_t Address) {
#pragma nounroll
  for (PartTable Table = HostTable; Table <= KernelTable; ++Table) {
    const abi::PartPlace Place = placeOfPart(Address, Table);
    changePart(Place, Table, [&](abi::PartialWord &Part) {
      if (Part.Check == Place.Check)
        Part.Unwritten = 0;
    });
  }
}

/// Whether a copy or a set may have written the word since its entry was made.
inline bool mayBeOverwritten(uint64_t Address) {
  Global<abi::MoveLog> &Log = valueState()->Overwrites;
#pragma nounroll
  for (uint32_t Left = current(Log.Count); Left; --Left)
    if (moveAt(Log, Left - 1).meets(Address))
      return true;
  return false;
}

} // namespace cudasan::device

#endif
