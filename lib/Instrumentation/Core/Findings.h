// What the checkers of races, barriers and uninitialised values share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_FINDINGS_H
#define CUDASAN_INSTRUMENTATION_CORE_FINDINGS_H

#include "Analysis/StaticObject.h"
#include "ModuleState.h"
#include "cudasan/ABI/Checkers.h"

namespace cudasan {

/// These checkers see optimised code. This keeps the optimiser from inventing
/// accesses, merging barriers, or folding what threads leave in shared memory.
void prepareForFindings(llvm::Module &M, ModuleState &State);

/// Whether the sanitizer made \p I, or its function in the source is ignored.
bool isIgnoredAt(const llvm::Instruction &I, Checker By, ModuleState &State);
bool isInLibrary(const llvm::Instruction &I, ModuleState &State);
void markAsOwn(llvm::Instruction &I);

/// What \p Pointer may be an offset from, also through phis.
llvm::SmallVector<llvm::Value *, 4> objectsOf(const llvm::Value *Pointer);

/// Where a pointer may point, as far as the function tells.
struct Spaces {
  static Spaces of(const llvm::Value *Pointer);
  bool isShareable() const { return Global || Shared; }

  bool Global = false, Shared = false, Local = false;
};
/// The one variable that \p Pointer is into.
std::optional<StaticObject> variableAt(llvm::Value *Pointer,
                                       const llvm::DataLayout &Layout);

/// The site of a finding. \p Access is READ, WRITE or empty.
SiteTable::Chain
describeFinding(abi::Finding Kind, const llvm::Instruction &At,
                ModuleState &State, llvm::StringRef Access = "",
                const std::optional<StaticObject> &Object = std::nullopt);

/// A report that comes before an instruction, if a condition holds.
struct RareReport {
  llvm::Instruction *Before;
  llvm::Value *Condition;
  std::function<void(llvm::IRBuilderBase &)> Emit;
};
void emitRareReports(llvm::ArrayRef<RareReport> Reports);

} // namespace cudasan

#endif
