// The parts of a kernel's own tests that the pass inlines.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_QUICKTESTS_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_QUICKTESTS_H

// None of these may have a branch.

#include "Words.h"

namespace cudasan::device {

/// Whether the block is one of the grid's first or last few. They follow partly
/// written words of global memory, which would take the others too long. A
/// mistake is either at an end of the data, or is repeated all through it.
inline bool isAtEdgeOfGrid() {
  constexpr uint32_t Few = 4;
  const uint32_t X = __nvvm_read_ptx_sreg_ctaid_x(),
                 Y = __nvvm_read_ptx_sreg_ctaid_y(),
                 Z = __nvvm_read_ptx_sreg_ctaid_z();
  const uint32_t Columns = __nvvm_read_ptx_sreg_nctaid_x(),
                 Rows = __nvvm_read_ptx_sreg_nctaid_y(),
                 Layers = __nvvm_read_ptx_sreg_nctaid_z();
  const uint32_t ToFirst = X / Few | Y | Z;
  const uint32_t ToLast =
      (Columns - 1 - X) / Few | (Rows - 1 - Y) | (Layers - 1 - Z);
  return !(ToFirst < ToLast ? ToFirst : ToLast);
}

/// Without a state, it reads what is always there.
template <class T> auto peekAtState(size_t Offset) {
  const uint64_t State = __cudasan_context.Values;
  return *globalPointer<T>(State ? State + Offset : __cudasan_context.Shadow);
}

/// Both halves of the abi::PartCount at \p Offset, among the state's flags.
inline uint64_t partCountAt(size_t Offset) {
  return *globalPointer<uint64_t>(__cudasan_context.ValueFlags + Offset);
}

inline size_t offsetOfLineCount(uint64_t Address) {
  return offsetof(abi::ValueState, PartsInLine) +
         static_cast<uint32_t>(Address) / abi::LineSize %
             abi::ValueState::CountedLines * sizeof(abi::PartCount);
}

inline uint64_t partsInLine(uint64_t Address) {
  return peekAtState<uint64_t>(offsetOfLineCount(Address));
}

/// Not 0 if the runtime may have to record the byte that has just been stored
/// at \p Address, in global memory.
inline uint64_t storedByteMatters(uint64_t Address) {
  const bool IsPoison =
      current(*globalPointer<uint32_t>(Address & -abi::WordSize)) ==
      abi::Poison;
  // The count must be read after the word, since the thread that first changes
  // a word counts its entry before that. An address that depends on the word
  // orders the two loads, and is cheaper than a fence.
  return IsPoison | peekAtState<volatile uint64_t>(
                        IsPoison ? 0 : offsetOfLineCount(Address));
}

inline uint32_t modeForStores() {
  return partCountAt(offsetof(abi::ValueState, OpenParts)) ? abi::HasOpenParts
                                                           : 0U;
}

inline uint32_t modeForLoads() {
  constexpr uint32_t ExactStretches = 64;
  const bool HasHidden = partCountAt(offsetof(abi::ValueState, HiddenParts));
  const bool IsAtEdge = isAtEdgeOfGrid();
  return HasHidden && IsAtEdge ? ExactStretches * abi::OneExactStretch : 0;
}

} // namespace cudasan::device

#endif
