// Lifts calls, and the passing of parameters and results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_CALLS_H
#define CUDASAN_PTX_LIFT_CALLS_H

#include "Frame.h"

namespace cudasan::ptx {

/// At the start of a function: declares its parameters and its result.
void takeParameters(Frame &In);
void emitReturn(Frame &In);

/// An indirect call becomes a choice among direct ones, since the pointer may
/// be to the original module's code.
void liftCall(const Statement &S, Frame &In);

} // namespace cudasan::ptx

#endif
