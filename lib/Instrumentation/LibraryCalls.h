// Treats `atomicAdd` and its like as part of the user's function that calls
// them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_LIBRARYCALLS_H
#define CUDASAN_INSTRUMENTATION_LIBRARYCALLS_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Gives each ignored function ignored copies of the library functions that it
/// calls.
void ignoreLibraryCallees(llvm::Module &M, ModuleState &State);

/// Repeats the remark on a library's unchecked access at the user's call.
void remarkOnLibraryCalls(llvm::Module &M, ModuleState &State);

} // namespace cudasan

#endif
