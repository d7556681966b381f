// Which bytes of a word of memory are unwritten.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_WORDS_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_WORDS_H

// Bytes are given as a bit for each of the word's four.

#include "Tokens.h"

namespace cudasan::device {

inline uint32_t wordAt(uint64_t Address) {
  return *reinterpret_cast<const volatile uint32_t *>(Address);
}

inline bool isSet(Global<uint32_t> &Flag) { return current(Flag); }

/// The host then warns that uses may have been missed.
inline void giveUp() {
  if (!isSet(valueState()->HasGivenUp))
    exchange(valueState()->HasGivenUp, 1);
}

/// \p Salt moves a kernel's shared and local memory away from others'.
inline Global<uint32_t> &realMarks(uint64_t Address, uint32_t Salt) {
  return *reinterpret_cast<Global<uint32_t> *>(
      &entryFor(valueState()->Real, Address + Salt * abi::WordSize));
}
inline uint32_t realBytes(uint64_t Address, uint32_t Salt) {
  return abi::bytesWithBits(current(realMarks(Address, Salt)));
}

/// Returns whether that is news.
inline bool markReal(uint64_t Address, uint32_t Salt, uint32_t Bytes) {
  if (!(Bytes & ~realBytes(Address, Salt)))
    return false;
  __atomic_fetch_or(&realMarks(Address, Salt), abi::bitsOfBytes(Bytes),
                    __ATOMIC_RELAXED);
  return true;
}

/// A store of real data to \p Bytes has left the word equal to Poison. If it
/// \p MayComplete the word, the other bytes may have been written before.
inline void markStore(uint64_t Address, uint32_t Salt, uint32_t Bytes,
                      bool MayComplete) {
  // A word is mostly written from its first byte, which may have gone unseen.
  MayComplete |= Bytes & 8 && isSet(valueState()->HasUnseenWriters);
  if (!Bytes || !markReal(Address, Salt, MayComplete ? 0xF : Bytes) ||
      spaceOf(Address) != abi::Space::Global)
    return;
  exchange(valueState()->HasRealBytes, 1);
  if (Bytes == 0xF || (!MayComplete && realBytes(Address, Salt) == 0xF))
    exchange(valueState()->HasRealWords, 1);
  __nvvm_membar_gl();
  // An unseen writer could copy the word without its mark, and shift it within
  // its line. Where a trail has been lost or reported, unwritten words come
  // here too.
  if (Bytes == 0xF && !isSet(valueState()->HasMetUnwritten) &&
      (realBytes(Address - abi::WordSize, Salt) == 0xF ||
       realBytes(Address + abi::WordSize, Salt) == 0xF ||
       abi::looksUnwritten(Address, wordAt)))
    exchange(valueState()->HasMisleadingPoison, 1);
}

/// Some data equals Poison, and has no marks.
inline void distrustPoison() {
  if (!valueState() || (isSet(valueState()->HasUnseenWriters) &&
                        isSet(valueState()->HasMisleadingPoison)))
    return;
  exchange(valueState()->HasMisleadingPoison, 1);
  exchange(valueState()->HasUnseenWriters, 1);
}

/// Whether real data may equal Poison without a mark. An asynchronous copy to
/// shared memory leaves the marks behind too.
inline bool mayLackMarks(uint64_t Address) {
  return isSet(valueState()->HasUnseenWriters) ||
         (spaceOf(Address) == abi::Space::Shared &&
          isSet(valueState()->HasRealBytes));
}

inline abi::Move moveAt(Global<abi::MoveLog> &Log, uint32_t Index) {
  Global<abi::Move> &Made = Log.Entries[Index];
  return {current(Made.Begin), current(Made.End), current(Made.Shift)};
}

inline uint32_t movedRealBytes(uint64_t Address) {
  uint32_t Bytes = abi::movedRealBytes(
      Address, current(valueState()->Moves.Count),
      [](uint32_t Index) { return moveAt(valueState()->Moves, Index); },
      [](uint64_t From) { return realBytes(From, 0); });
  if (Bytes & abi::HasUnknownSource && isSet(valueState()->HasRealWords))
    Bytes = 0xF;
  // The mark may be younger than the copy, or the memory newer. One byte
  // equals Poison's too often to be worth a warning.
  if (__builtin_popcount(Bytes & 0xF) > 1)
    giveUp();
  return Bytes;
}

/// The copy or the set may also have come before the word's entry of Parts.
inline bool mayBeOverwritten(uint64_t Address) {
  Global<abi::MoveLog> &Log = valueState()->Overwrites;
#pragma nounroll
  for (uint32_t Left = current(Log.Count); Left; --Left)
    if (moveAt(Log, Left - 1).meets(Address))
      return true;
  return false;
}

/// Some bytes of a word, and the doubts of a TokenPart that hold.
struct Verdict {
  uint32_t Bytes, Doubts = 0;
};

/// For a word of Poison that mayLackMarks; 0 if it may be data. One member of a
/// struct equals Poison's byte now and then, and its padding completes the
/// word.
inline uint32_t doubtsOfPoison(uint64_t Address) {
  if (isSet(valueState()->HasMisleadingPoison)) {
    giveUp();
    return 0;
  }
  if (!abi::looksUnwritten(Address, wordAt))
    return 0;
  constexpr uint64_t Sector = 32;
  bool IsInRun = true;
#pragma nounroll
  for (uint64_t At = 0; At < Sector; At += abi::WordSize)
    IsInRun &= wordAt((Address & -Sector) + At) == abi::Poison;
  return IsInRun ? DoubtsByte : DoubtsHalf;
}

inline Verdict judgeByNeighbours(uint64_t Address, uint32_t Bytes) {
  const uint32_t Doubts = __cudasan_doubts_of_poison(Address);
  return {Doubts ? Bytes : 0, Doubts};
}

/// For the unmarked \p Bytes of a word of Poison in global memory.
inline Verdict judgeUnmarked(uint64_t Address, uint32_t Bytes) {
  const uint32_t Moved = isSet(valueState()->HasRealBytes)
                             ? __cudasan_moved_real_bytes(Address)
                             : 0;
  Bytes &= ~Moved;
  return Bytes && (Moved & abi::HasUnknownSource || mayLackMarks(Address))
             ? judgeByNeighbours(Address, Bytes)
             : Verdict{Bytes};
}

// Partly written words of global memory.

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
/// unwritten.
/// \p MayStart is given the word's present entry, if it has one, and says
/// whether to put \p Fresh in its place.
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

inline Verdict unwrittenInGlobal(uint64_t Address, uint32_t Word,
                                 uint32_t Read) {
  uint32_t Bytes = Word == abi::Poison ? 0xF : 0, Doubts = 0;
#pragma nounroll
  for (PartTable Table = HostTable; !Bytes && Table <= KernelTable; ++Table) {
    const abi::PartialWord Part = partOfWord(Address, Table);
    if (Part.Value != Word || !(Part.Unwritten & Read))
      continue;
    // Whoever adds a byte that equals Poison's leaves the word as it was.
    const bool IsOneByte = !(Part.Unwritten & Part.Unwritten >> 1);
    const bool MayBeStale = (IsOneByte && mayLackMarks(Address)) ||
                            (Table == KernelTable && mayBeOverwritten(Address));
    // One byte equals Poison's too often to be worth a warning.
    if (MayBeStale && IsOneByte)
      continue;
    Bytes = Part.Unwritten;
    Doubts = MayBeStale ? MayBeCompleted : 0;
  }
  Bytes &= Read;
  if (Bytes)
    Bytes &= ~realBytes(Address, 0);
  return Bytes && Word == abi::Poison ? judgeUnmarked(Address, Bytes)
                                      : Verdict{Bytes, Doubts};
}

// Shared and local memory, apart from its notes.

inline Global<uint8_t> &hasRealParts(uint32_t Kernel) {
  return entryFor(valueState()->HasRealParts, Kernel);
}

inline Global<uint8_t> &stagesDoubtful(uint32_t Kernel) {
  return entryFor(valueState()->StagesDoubtful, Kernel);
}

/// The shorts or the bytes that equal Poison's, if \p Flags go by those.
inline uint32_t partsLikePoison(uint64_t Address, uint32_t Word,
                                uint8_t Flags) {
  // The pointers on an unoptimised stack all have a byte of 127.
  if (!(Flags & abi::IsSealed) && spaceOf(Address) != abi::Space::Shared)
    return 0;
  const uint32_t Bytes = abi::bytesLikePoison(Word);
  return Flags & abi::ByBytes    ? Bytes
         : Flags & abi::ByHalves ? (Bytes & Bytes >> 1 & 0x5) * 3
                                 : 0;
}

inline Verdict unwrittenInBlock(uint64_t Address, uint32_t Word, uint32_t Read,
                                uint8_t Flags, uint32_t Kernel) {
  if (Word != abi::Poison) {
    const uint32_t Parts = partsLikePoison(Address, Word, Flags) & Read;
    return {Parts && !current(hasRealParts(Kernel)) ? Parts : 0};
  }
  const uint32_t Bytes = Read & ~realBytes(Address, Kernel);
  return Bytes && !(Flags & (abi::IsSealed | abi::ByBytes)) &&
                 spaceOf(Address) == abi::Space::Shared && mayLackMarks(Address)
             ? judgeByNeighbours(Address, Bytes)
             : Verdict{Bytes,
                       current(stagesDoubtful(Kernel)) ? DoubtsHalf : 0U};
}

inline void watchForRealParts(uint64_t Address, uint32_t Word, uint32_t Written,
                              uint8_t Flags, uint32_t Kernel) {
  if (partsLikePoison(Address, Word, Flags) & Written)
    *static_cast<Global<volatile uint8_t> *>(&hasRealParts(Kernel)) = 1;
}

} // namespace cudasan::device

#endif
