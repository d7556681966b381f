// The checker of races.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_CHECKRACES_H
#define CUDASAN_INSTRUMENTATION_RACE_CHECKRACES_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/BoundedEntry.h"

namespace cudasan {

/// Comes after the memory checks, so that an overflow never gets this far.
void checkRaces(llvm::Module &M, const Reachability &Calls,
                const EntryByFunction &Entries, ModuleState &State);

} // namespace cudasan

#endif
