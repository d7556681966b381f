// Which bytes of a word of memory are unwritten.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_WORDS_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_WORDS_H

// Bytes are given as a bit for each of the word's four.

#include "PartialWords.h"

namespace cudasan::device {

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
