// The checker of barriers and warp masks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_SYNC_CHECKBARRIERS_H
#define CUDASAN_INSTRUMENTATION_SYNC_CHECKBARRIERS_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

void checkBarriers(llvm::Function &F, const Reachability &Calls,
                   ModuleState &State);

} // namespace cudasan

#endif
