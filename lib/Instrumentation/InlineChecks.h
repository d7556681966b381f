// Rids each race check of the cases that its access cannot have.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INLINECHECKS_H
#define CUDASAN_INSTRUMENTATION_INLINECHECKS_H

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Inlines every call that takes the state of \p Kernel, if they are few. The
/// state then moves from the stack into registers.
void inlineThreadChecks(llvm::Function &Kernel,
                        llvm::FunctionAnalysisManager &Analyses,
                        const ModuleState &State);

/// Has the checks that are left call a copy of the runtime's function for their
/// kind of access, such as a plain 4-byte read of shared memory.
void specializeRaceChecks(llvm::Module &M,
                          llvm::FunctionAnalysisManager &Analyses);

} // namespace cudasan

#endif
