// Runs LLVM's usual optimisations on a module, outside any compiler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_DEFAULTPIPELINE_H
#define CUDASAN_INSTRUMENTATION_CORE_DEFAULTPIPELINE_H

#include "llvm/Passes/PassBuilder.h"

namespace cudasan {

/// That includes any passes which are registered with \p Builder.
inline void runDefaultPipeline(llvm::PassBuilder &Builder, llvm::Module &M,
                               llvm::OptimizationLevel Level) {
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager CallGraph;
  llvm::ModuleAnalysisManager Modules;
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(CallGraph);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, CallGraph, Modules);
  Builder.buildPerModuleDefaultPipeline(Level).run(M, Modules);
}

} // namespace cudasan

#endif
