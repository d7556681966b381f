// Which values of a function may derive from poison, and where they are used.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_TAINTFLOW_H
#define CUDASAN_INSTRUMENTATION_INIT_TAINTFLOW_H

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace cudasan {

/// What is not followed counts as initialised: memory but for plain variables,
/// calls, vectors, and exchanges between lanes.
class TaintFlow {
public:
  /// A use that must not get an uninitialised value.
  struct Sink {
    llvm::Instruction *Before;
    llvm::Value *Used;
    /// If not null, it counts only where this is in global memory.
    llvm::Value *Destination = nullptr;
  };

  TaintFlow(llvm::Function &F, ModuleState &State);

  llvm::ArrayRef<Sink> sinks() const { return Sinks; }
  /// Whether it reads memory that may hold poison.
  bool isSource(llvm::Value *V) const { return Sources.contains(V); }
  /// Whether a sink depends on its taint.
  bool isNeeded(llvm::Value *V) const { return Needed.contains(V); }
  /// Whether it can be tainted only by being a NaN, since the poison is one.
  /// Such taint needs no following.
  bool showsAsNan(llvm::Value *V) const {
    return Tainted.contains(V) && !Hidden.contains(V);
  }
  /// The plain variable that \p I loads or stores, as unoptimised code has
  /// them.
  llvm::AllocaInst *variableOf(llvm::Instruction &I) const;

  /// The load or atomic operation behind a source.
  static llvm::Instruction &readOf(llvm::Instruction &Source);
  static llvm::Value *pointerOf(llvm::Instruction &Source);

private:
  using Values = llvm::SetVector<llvm::Value *>;

  bool mayReadPoison(llvm::Instruction &I);
  /// What \p U passes its taint on to, or null.
  llvm::Value *heirOf(llvm::Use &U) const;
  void spread(Values &Set) const;
  void findSinks(llvm::Instruction &I);
  void findNeeded();

  ModuleState &State;
  llvm::SmallPtrSet<llvm::AllocaInst *, 16> Variables;
  Values Sources, Tainted, Hidden, Needed;
  /// Those that are more than copies of bytes, which may be padding.
  Values Meant;
  llvm::SmallVector<Sink> Sinks;
};

} // namespace cudasan

#endif
