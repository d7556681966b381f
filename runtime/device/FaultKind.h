// Tells kinds of error apart, so that recovery records each kind at a site.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_FAULTKIND_H
#define CUDASAN_RUNTIME_DEVICE_FAULTKIND_H

#include "Record.h"
#include "Shadow.h"

namespace cudasan::device {

/// The host names the kind in the report, from the same evidence: keep this
/// file in step with host/Checks/Faults/DiagnoseFault.cpp.
enum class FaultKind : uint32_t {
  OutOfBounds,
  UseAfterFree,
  UseAfterScope,
  Misaligned,
  WildPointer,
  DoubleFree,
  InvalidFree,
};

/// For a fault of the memory checker.
inline FaultKind kindOf(const Fault &Bad) {
  const auto [Begin, End, Root] = Bad.Object;
  // A dead object has its bounds swapped, so it starts at End.
  const bool IsDead = End < Begin;
  if (opensWith(nodeOf(Bad.Site), abi::Field::Call))
    return IsDead && Bad.Position == End ? FaultKind::DoubleFree
                                         : FaultKind::InvalidFree;

  if (abi::isStaticRoot(Root)) {
    const uint64_t Text = nodeOfRoot(Root);
    if (opensWith(Text, abi::Field::Alignment))
      return FaultKind::Misaligned;
    if (!IsDead)
      return FaultKind::OutOfBounds;
    // Only a block from cudasan::mark_live has a call after its description.
    return Text && opensWith(nodeAfter(Text), abi::Field::Call)
               ? FaultKind::UseAfterFree
               : FaultKind::UseAfterScope;
  }

  if (!Begin || !End)
    return FaultKind::WildPointer;
  if (!IsDead)
    return FaultKind::OutOfBounds;
  // In a pool, all bytes outside live blocks are dead. A pointer that reaches
  // them from elsewhere has overflowed its own block.
  const bool HasLeftItsBlock =
      !abi::isHeapRoot(Root) && (Root < End || Root >= Begin) &&
      entryAt<ShadowMemory>(__cudasan_context, Bad.Position).End &
          abi::UnpaddedFlag;
  return HasLeftItsBlock ? FaultKind::OutOfBounds : FaultKind::UseAfterFree;
}

} // namespace cudasan::device

#endif
