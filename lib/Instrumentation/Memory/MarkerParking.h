// Keeps markers from changing how the optimiser orders arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_MARKERPARKING_H
#define CUDASAN_INSTRUMENTATION_MEMORY_MARKERPARKING_H

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace cudasan {

/// LLVM's Reassociate pass orders operands by counting the calls and loads
/// before them, and that order decides which product of `a * b + c * d` is
/// fused. For a function with markers, this pass takes its place: it runs it
/// while the markers are parked at the ends of their blocks.
///
/// The nearest place for a plugin's pass is two passes early. So this one first
/// runs those two, which then find nothing left to do.
struct ParkedReassociatePass : llvm::PassInfoMixin<ParkedReassociatePass> {
  explicit ParkedReassociatePass(llvm::OptimizationLevel Level)
      : Level(Level) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses) const;

  llvm::OptimizationLevel Level;
};

} // namespace cudasan

#endif
