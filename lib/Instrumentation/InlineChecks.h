// Moves a small kernel's thread state from its stack into registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INLINECHECKS_H
#define CUDASAN_INSTRUMENTATION_INLINECHECKS_H

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Inlines every call that takes the state of \p Kernel, if they are few. Each
/// then loses the cases that its access cannot have.
void inlineThreadChecks(llvm::Function &Kernel,
                        llvm::FunctionAnalysisManager &Analyses,
                        const ModuleState &State);

} // namespace cudasan

#endif
