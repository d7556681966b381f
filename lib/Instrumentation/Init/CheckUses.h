// The checker of uninitialised values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_CHECKUSES_H
#define CUDASAN_INSTRUMENTATION_INIT_CHECKUSES_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Reports where an unwritten value decides a branch or an address, or where a
/// result of one goes to global memory. ABI/Steps.h says how. It comes before
/// the memory checks become code.
void checkUses(llvm::Module &M, const Reachability &Calls, ModuleState &State);

} // namespace cudasan

#endif
