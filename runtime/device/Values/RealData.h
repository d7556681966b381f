// Marks the program's own data where it equals Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_REALDATA_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_REALDATA_H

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

} // namespace cudasan::device

#endif
