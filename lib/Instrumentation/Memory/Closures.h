// Inlines the functions that are handed a lambda which captures by reference.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_CLOSURES_H
#define CUDASAN_INSTRUMENTATION_MEMORY_CLOSURES_H

#include "llvm/IR/Function.h"

namespace cudasan {

/// A closure is any local that holds the addresses of other locals. A function
/// that is passed one loads each address from memory, and so has to search for
/// its bounds at each use: ten times the code, and all of it slow. Once it is
/// inlined, the variables go to registers, and need no check.
///
/// Returns whether a call in \p F was inlined.
bool inlineClosureCalls(llvm::Function &F);

} // namespace cudasan

#endif
