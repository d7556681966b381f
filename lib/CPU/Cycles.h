// Finds the loops that do something, by themselves or through calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_CYCLES_H
#define CUDASAN_CPU_CYCLES_H

#include "Analysis/Reachability.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace cudasan::cpu {

/// The instructions that pass a test, and the direct calls that lead to one.
class Doers {
public:
  using Test = bool (*)(const llvm::Instruction &);
  Doers(llvm::Module &M, Test Does);

  bool includes(const llvm::Instruction &I) const;

private:
  Test Does;
  FunctionSet Functions;
};

/// Whether \p I calls through a pointer, or into another file.
bool callsUnknownCode(const llvm::Instruction &I);

/// Gives each loop that holds one of \p Wanted a new block, through which every
/// way back to its start leads. Returns those blocks.
llvm::SmallVector<llvm::BasicBlock *> addLatches(llvm::Function &F,
                                                 const Doers &Wanted);

/// Leaves \p Builder in a new block that runs if \p Condition holds.
void emitUnlikelyIf(llvm::IRBuilderBase &Builder, llvm::Value *Condition);

} // namespace cudasan::cpu

#endif
