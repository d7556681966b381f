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

/// A store of real data to \p Bytes has left the word equal to Poison. Unless
/// they are only its first few, the others may have been written before.
inline void markStore(uint64_t Address, uint32_t Salt, uint32_t Bytes) {
  const bool MayComplete = Bytes & 8 || __builtin_popcount(Bytes) > 1;
  if (!markReal(Address, Salt, MayComplete ? 0xF : Bytes) ||
      spaceOf(Address) != abi::Space::Global)
    return;
  exchange(valueState()->HasRealBytes, 1);
  __nvvm_membar_gl();
  // A copy would leave the mark behind, and could shift the word within its
  // line. Where a trail has been lost or reported, unwritten words come here
  // too.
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
         (isSet(valueState()->HasRealBytes) &&
          (spaceOf(Address) == abi::Space::Shared ||
           isSet(valueState()->HasCopies)));
}

/// Some bytes of a word, and those of DoubtsByte and DoubtsHalf that hold.
struct Verdict {
  uint32_t Bytes, Doubts = 0;
};

/// For a word of Poison that mayLackMarks; 0 if it may be data. One member of a
/// struct equals Poison's byte now and then, and its padding completes the
/// word.
inline uint32_t doubtsOfPoison(uint64_t Address) {
  if (isSet(valueState()->HasMisleadingPoison)) {
    exchange(valueState()->HasGivenUp, 1);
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

// Partly written words of global memory.

using PartTable = uint32_t;
constexpr PartTable HostTable = 0, KernelTable = 1;

inline Global<uint64_t> &partEntry(uint64_t Address, PartTable Table) {
  using State = abi::ValueState;
  const uint64_t Hash = abi::PartialWord::hashOf(Address);
  return *reinterpret_cast<Global<uint64_t> *>(
      &valueState()->Parts[Table == HostTable
                               ? Hash % State::HostParts
                               : State::HostParts + Hash % State::KernelParts]);
}

/// \p Change may alter the entry, and is called again if another thread has.
template <class Action>
void changePart(uint64_t Address, PartTable Table, Action Change) {
  Global<uint64_t> &Entry = partEntry(Address, Table);
#pragma nounroll
  for (uint64_t Old = current(Entry);;) {
    const auto Before = __builtin_bit_cast(abi::PartialWord, Old);
    abi::PartialWord After = Before;
    Change(After);
    const auto New = __builtin_bit_cast(uint64_t, After);
    if (New == Old)
      return;
    if (!__atomic_compare_exchange_n(&Entry, &Old, New, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
      continue;
    if (Table == KernelTable && After.isHidden() != Before.isHidden())
      add(valueState()->HiddenByKernels, After.isHidden() ? 1 : -1);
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
  Fresh.Check = abi::PartialWord::checkOf(Address);
#pragma nounroll
  for (PartTable Table = HostTable; Table <= KernelTable; ++Table)
    changePart(Address, Table, [&](abi::PartialWord &Part) {
      if (Table == KernelTable &&
          MayStart(Part.Check == Fresh.Check ? &Part : nullptr))
        Part = Fresh;
      if (Part.Check != Fresh.Check)
        return;
      Part.Value = (Part.Value & ~Bits) | (Value & Bits);
      Part.Unwritten = (Part.Unwritten & ~Own) | Unset;
    });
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
  if (Word == abi::Poison)
    __cudasan_mark_store(Address, 0, Own & ~Unset);
  __nvvm_membar_gl();
  storeInParts(Address, Word, Own, Unset, {Word, 0, 0, 0},
               [&](const abi::PartialWord *Part) {
                 return Unset && Word != abi::Poison &&
                        (!Part ||
                         (Part->Value ^ Word) & ~abi::bitsOfBytes(Own));
               });
}

inline Verdict unwrittenInGlobal(uint64_t Address, uint32_t Word,
                                 uint32_t Read) {
  uint32_t Bytes = Word == abi::Poison ? 0xF : 0;
#pragma nounroll
  for (PartTable Table = HostTable; !Bytes && Table <= KernelTable; ++Table) {
    const auto Part = __builtin_bit_cast(abi::PartialWord,
                                         current(partEntry(Address, Table)));
    if (Part.Check != abi::PartialWord::checkOf(Address) || Part.Value != Word)
      continue;
    // Whoever adds a byte that equals Poison's leaves the word as it was.
    const bool MayBeStale =
        mayLackMarks(Address) ||
        (Table == KernelTable && isSet(valueState()->MayHaveCompletedParts));
    if (!MayBeStale || Part.Unwritten & Part.Unwritten >> 1)
      Bytes = Part.Unwritten;
  }
  Bytes &= Read;
  if (Bytes)
    Bytes &= ~realBytes(Address, 0);
  return Bytes && Word == abi::Poison && mayLackMarks(Address)
             ? judgeByNeighbours(Address, Bytes)
             : Verdict{Bytes};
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

/// Comes after a store, of which the bytes \p Written have real bits.
inline void finishBlockStore(uint64_t Address, uint32_t Word, uint32_t Written,
                             uint8_t Flags, uint32_t Kernel) {
  if (Word == abi::Poison)
    __cudasan_mark_store(Address, Kernel, Written);
  watchForRealParts(Address, Word, Written, Flags, Kernel);
}

} // namespace cudasan::device

#endif
