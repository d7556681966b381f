// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StaticVariables.h"

#include "llvm/IR/Module.h"

using namespace llvm;

PreservedAnalyses cudasan::StaticVariablesPass::run(Module &M,
                                                    ModuleAnalysisManager &) {
  SmallVector<GlobalVariable *> Stale;
  for (GlobalVariable &Renamed : M.globals())
    if (GlobalVariable *Old =
            M.getNamedGlobal(Renamed.getName().rsplit("__static__").first);
        Old && Old != &Renamed && Old->isDeclaration()) {
      Old->replaceAllUsesWith(&Renamed);
      Stale.push_back(Old);
    }
  for (GlobalVariable *Old : Stale)
    Old->eraseFromParent();
  return Stale.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
