// Repairs the static device variables of relocatable code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_STATICVARIABLES_H
#define CUDASAN_INSTRUMENTATION_STATICVARIABLES_H

#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Clang 22 renames one once it sees the host use it, and leaves the kernels
/// that it has emitted by then with the old name, which nothing defines.
struct StaticVariablesPass : llvm::PassInfoMixin<StaticVariablesPass> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

} // namespace cudasan

#endif
