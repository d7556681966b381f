// Decides how ptxas is to compile the calls of the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RUNTIMECALLS_H
#define CUDASAN_INSTRUMENTATION_RUNTIMECALLS_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// By default ptxas compiles a copy of each function for every kernel that
/// calls it. For the runtime that takes 0.2 s a kernel, and the copy shares the
/// kernel's registers, which makes the kernel spill on its fast paths. This
/// asks for one copy where that does no harm, and otherwise for the standard
/// calling convention. It has to come last.
void settleRuntimeCalls(llvm::Module &M, const ModuleState &State);

} // namespace cudasan

#endif
