// Lets the device runtime find variables whose addresses pass through memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_VARIABLELISTS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_VARIABLELISTS_H

#include "Analysis/Reachability.h"
#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/Module.h"

namespace cudasan {

/// Tags each variable whose address goes where its bounds cannot follow. It has
/// to run before the checks take addresses of their own.
void tagEscapingVariables(llvm::Module &M, ModuleState &State);

/// The abi::Variable flags of a tagged alloca, by-value argument or global.
std::optional<uint64_t> escapeFlagsOf(const llvm::Value &Variable);

/// Gives each function that needs one an abi::VariableList of its tagged
/// locals, and in a kernel of the shared variables too.
void emitVariableLists(llvm::Module &M, ModuleState &State);

/// Once all checks are code: lets the lookups that may be given a listed
/// variable's address find its bounds. Otherwise each access through that
/// pointer would fail its check, and take the slow path to find them.
void lookUpAmongVariables(llvm::Module &M, const Reachability &Calls,
                          const ModuleState &State);

/// The module's list of the other variables.
llvm::Constant *listOfGlobals(llvm::Module &M, ModuleState &State);

} // namespace cudasan

#endif
