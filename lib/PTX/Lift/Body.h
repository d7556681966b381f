// Lifts a function's body: its scopes, labels, branches and calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_BODY_H
#define CUDASAN_PTX_LIFT_BODY_H

#include "SourceLines.h"
#include "Symbols.h"

namespace cudasan::ptx {

void liftBody(const Symbols::Definition &Of, Symbols &Known,
              SourceLines &Lines);

} // namespace cudasan::ptx

#endif
