// Fills new local, shared and heap memory with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_POISON_H
#define CUDASAN_INSTRUMENTATION_INIT_POISON_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"

namespace llvm {
class LoadInst;
} // namespace llvm

namespace cudasan {

/// Before any optimisation, so that it also holds of variables in registers.
/// It also notes which loads are of scalars, and so no copies of padding.
void poisonLocals(llvm::Function &F, ModuleState &State);

struct Declaration {
  SiteTable::Chain Site;
  /// A struct may be copied with some members unset.
  bool IsOfStruct;
};
/// That of the local variable whose poison \p I yields, if it does.
std::optional<Declaration> declarationBehind(const llvm::Instruction &I);
bool isScalarRead(const llvm::LoadInst &Load);

void poisonSharedMemory(llvm::Function &Kernel, const Reachability &Calls);
void poisonHeapBlocks(llvm::Function &F);

} // namespace cudasan

#endif
