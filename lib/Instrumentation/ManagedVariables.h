// Gives __managed__ variables, which Clang lacks, one copy for both sides.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MANAGEDVARIABLES_H
#define CUDASAN_INSTRUMENTATION_MANAGEDVARIABLES_H

#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Runs first, on both sides.
struct ManagedVariablesPass : llvm::PassInfoMixin<ManagedVariablesPass> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

} // namespace cudasan

#endif
