// The checker of uninitialised values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_CHECKUSES_H
#define CUDASAN_INSTRUMENTATION_INIT_CHECKUSES_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Reports where poison decides a branch or an address, or goes to global
/// memory. It comes before the memory checks become code.
void checkUses(llvm::Function &F, ModuleState &State);

} // namespace cudasan

#endif
