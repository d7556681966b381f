// The calls that <cudasan/cudasan.h> makes for the pass.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_ANNOTATIONS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_ANNOTATIONS_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Turns the subscripts of views into markers, and keeps the other calls from
/// hindering the optimiser.
void prepareAnnotations(llvm::Function &F, ModuleState &State);

/// Leaves \p F with the pointers that it passed to the calls that remain.
void stripAnnotations(llvm::Function &F);

} // namespace cudasan

#endif
