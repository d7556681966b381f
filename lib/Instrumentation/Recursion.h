// Tells the host runtime how much more stack a checked recursion needs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RECURSION_H
#define CUDASAN_INSTRUMENTATION_RECURSION_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// CUDA sizes a kernel's stack from its call graph, but gives a recursion only
/// cudaLimitStackSize. Checks make frames larger, so the host runtime has to
/// multiply that limit. This defines the variables of abi::RecursionName,
/// CallsPrefix and StackGrowthPrefix. It measures the module, which must be
/// final.
void describeRecursion(llvm::Module &M, const ModuleState &State);

} // namespace cudasan

#endif
