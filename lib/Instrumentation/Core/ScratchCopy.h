// A simplified copy of a kernel, for analyses that must also work at -O0.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_SCRATCHCOPY_H
#define CUDASAN_INSTRUMENTATION_CORE_SCRATCHCOPY_H

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cudasan {

/// In the copy, small callees are inlined, variables are in registers, and
/// Markers are gone. It leaves the module when this object is destroyed.
class ScratchCopy {
public:
  /// The markers in \p Kept stay. Callees for which \p Matters holds are
  /// inlined whatever their size, until the copy has grown too large.
  ScratchCopy(llvm::Function &Kernel, llvm::FunctionAnalysisManager &Analyses,
              llvm::ArrayRef<llvm::Instruction *> Kept,
              llvm::function_ref<bool(llvm::Function &)> Matters);
  ScratchCopy(const ScratchCopy &) = delete;
  ScratchCopy &operator=(const ScratchCopy &) = delete;
  ~ScratchCopy();

  llvm::Function &function() const { return *Copy; }
  /// Null if the copy of \p Original has turned out to be dead.
  llvm::Instruction *copyOf(const llvm::Instruction &Original) const;

private:
  llvm::FunctionAnalysisManager &Analyses;
  llvm::ValueToValueMapTy Copies;
  llvm::Function *Copy;
};

} // namespace cudasan

#endif
