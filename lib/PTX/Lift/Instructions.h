// Lifts the instructions that do not change the flow of control.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_INSTRUCTIONS_H
#define CUDASAN_PTX_LIFT_INSTRUCTIONS_H

#include "Frame.h"

namespace cudasan::ptx {

// Each of these returns false if the instruction has to stay inline PTX.

/// Integer arithmetic, moves, comparisons and `cvta`. It honours Frame::Guard.
bool liftArithmetic(const Statement &S, Frame &In);

/// Whether liftEffect should have \p S, even if that takes a branch round it.
bool needsBranch(const Statement &S, const Frame &In);
/// Loads, stores, atomics and barriers. It ignores any guard.
bool liftEffect(const Statement &S, Frame &In);

/// Takes any instruction, with its guard.
void liftAsInlinePTX(const Statement &S, Frame &In);

/// The first state space among the modifiers, or nothing.
llvm::StringRef stateSpaceOf(const Statement &S);

} // namespace cudasan::ptx

#endif
