// Makes indirect calls direct, so that they can pass hidden arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_DIRECTCALLS_H
#define CUDASAN_INSTRUMENTATION_DIRECTCALLS_H

#include "llvm/IR/Module.h"

namespace cudasan {

/// Compares each function pointer with the functions of this file that it may
/// hold, and calls the one that matches directly.
void promoteIndirectCalls(llvm::Module &M);

} // namespace cudasan

#endif
