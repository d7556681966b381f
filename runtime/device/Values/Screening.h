// Decides whether a stretch has to be interpreted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_SCREENING_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_SCREENING_H

// A thread often comes here for nothing: a stored value may only resemble
// Poison, and a partly written word makes the kernel ask about its whole
// line. A look at the accessed words settles that, with few registers and
// without the interpreter's code.

#include "Memory.h"
#include "QuickTests.h"
#include "Stretch.h"

namespace cudasan::device {

/// Whether an entry of Parts calls any of the word's \p Bytes unwritten.
inline bool isInParts(uint64_t Address, uint32_t Bytes) {
  return (partOfWord(Address, HostTable).Unwritten |
          partOfWord(Address, KernelTable).Unwritten) &
         Bytes;
}

/// Whether \p S has anything to do, given that its operands are written and
/// that no test of a load has hit.
inline bool concernsPoison(const Stretch &Own, const Global<abi::Step> &S) {
  using abi::Operation;
  const Operation Does = S.Does;
  if (Does != Operation::Load &&
      (Does < Operation::Store || Does > Operation::Atomic))
    return false;
  const uint64_t Address = Stretch::address(Own.value(S.X, S), S);
  if (!Address)
    return false;
  const bool IsGlobal = spaceOf(Address) == abi::Space::Global;
  bool Concerns = false;
  ValueMemory::forEachWord(
      Address, (S.Bits + 7) / 8, [&](uint64_t At, uint32_t Bytes, int Bit) {
        if (Does == Operation::Load && (!IsGlobal || !partsInLine(At)))
          return;
        if (Does == Operation::Atomic) {
          Concerns |=
              !IsGlobal ||
              ValueMemory::partAt(Own.value(S.Y, S), Bit) == abi::Poison ||
              ValueMemory::partAt(Own.value(S.Z, S), Bit) == abi::Poison;
        } else {
          // The entry is read only after the word. A thread that stores the
          // word's first byte has made the entry, and fenced, before that.
          const uint32_t Word = wordAt(At);
          Bytes &= abi::bytesLikePoison(Word);
          Concerns |= Bytes && (!IsGlobal || Word == abi::Poison);
        }
        if (Bytes && !Concerns)
          Concerns = isInParts(At, Bytes);
      });
  return Concerns;
}

inline bool needsInterpreter(const Stretch &Own, uint32_t Mode) {
  if (Own.Program->IsOfWarp || Mode & (abi::HoldsUnwritten | abi::HasNotes))
    return true;
  if (Mode & abi::HasHit)
    return !isMuted(Own.keyOnPath());
#pragma nounroll
  for (const Global<abi::Step> &S : Own)
    if (concernsPoison(Own, S))
      return true;
  return false;
}

/// \p Program is a word of the table of groups. Returns the thread's new mode.
inline uint32_t followValues(Local<abi::ValueFrame> *Frame, uint32_t Program,
                             uint32_t Mode) {
  if (!valueState())
    return 0;
  const Stretch Own(Frame, Program);
  if (Mode & abi::HasNotes && !Notes(Own.Program->Kernel).exist())
    Mode &= ~abi::HasNotes;
  const uint32_t Exact = Mode / abi::OneExactStretch;
  const uint32_t Found = needsInterpreter(Own, Mode)
                             ? __cudasan_interpret_stretch(Frame, Program, Mode)
                             : 0;
  return (Exact - (Exact != 0)) * abi::OneExactStretch | modeForStores() |
         Found;
}

} // namespace cudasan::device

#endif
