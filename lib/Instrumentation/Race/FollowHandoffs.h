// Tells the device runtime of the fences, flags and barriers that hand data
// from one thread to another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_FOLLOWHANDOFFS_H
#define CUDASAN_INSTRUMENTATION_RACE_FOLLOWHANDOFFS_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Comes after followSynchronization, and before checkRaces. A kernel that
/// lacks either a release or an acquire has no hand-off, and pays next to
/// nothing.
void followHandoffs(llvm::Module &M, const Reachability &Calls,
                    ModuleState &State);

} // namespace cudasan

#endif
