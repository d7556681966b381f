// Fills new local, shared and heap memory with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_POISON_H
#define CUDASAN_INSTRUMENTATION_INIT_POISON_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Before any optimisation, so that it also holds of variables in registers.
/// It also notes what readsNumber asks.
void poisonLocals(llvm::Function &F, ModuleState &State);

/// The site of the local variable whose Poison \p V is, if it is that.
std::optional<SiteTable::Chain> declarationBehind(const llvm::Value &V);
/// The same for a value that may have been cast.
bool isPoisonOfDeclaration(const llvm::Value &V);
/// The site of \p Variable, if it is a scalar on the stack that gets Poison.
std::optional<SiteTable::Chain>
declarationOfScalar(const llvm::Value &Variable);

/// Whether \p I is a load of a scalar in the source, and no part of a copy.
bool readsNumber(const llvm::Instruction &I);

/// If the initial value of a variable has the word Poison, has each kernel tell
/// the runtime that such words may be data.
void announcePoisonInVariables(llvm::Module &M);

void poisonSharedMemory(llvm::Function &Kernel, const Reachability &Calls);
void poisonHeapBlocks(llvm::Function &F);

} // namespace cudasan

#endif
