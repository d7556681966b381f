// Which functions a kernel may run.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_REACHABILITY_H
#define CUDASAN_ANALYSIS_REACHABILITY_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace cudasan {

using FunctionSet = llvm::SetVector<llvm::Function *>;

/// A snapshot of the calls in a module. An indirect call may reach any function
/// whose address is taken.
class Reachability {
public:
  explicit Reachability(llvm::Module &M);

  /// \p Roots and all that they may call, declarations included.
  FunctionSet from(llvm::ArrayRef<llvm::Function *> Roots) const;
  /// The same through direct calls alone.
  FunctionSet directlyFrom(llvm::ArrayRef<llvm::Function *> Roots) const;

  bool mayRecurse(llvm::ArrayRef<llvm::Function *> Roots) const;
  /// The functions of \p M that may call themselves, directly or not.
  FunctionSet recursiveFunctions(llvm::Module &M) const;
  /// What an indirect call may reach directly.
  const FunctionSet &addressTaken() const { return Callees.at(nullptr); }

private:
  /// The null function stands for an indirect call.
  llvm::DenseMap<llvm::Function *, FunctionSet> Callees;
};

} // namespace cudasan

#endif
