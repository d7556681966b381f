// The stages of the memory checker, in the order in which they run.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_STAGES_H
#define CUDASAN_INSTRUMENTATION_MEMORY_STAGES_H

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

class BoundedEntry;

/// Puts a Marker on each subscript of what a callee is sure to access.
void markPassedSubscripts(llvm::Function &F, ModuleState &State);

/// Puts a Marker before each access, while the IR still has all the source's.
void markAccesses(llvm::Function &F, ModuleState &State);

enum class Folded : uint8_t { Nothing, Markers, MarkersOnLocals };

/// Binds the markers on static objects, and erases those that cannot fail. A
/// marker on a local's address would keep it out of registers.
Folded foldMarkers(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
                   ModuleState &State);

/// A marker may stop the kernel, so the optimiser moves no load above one. This
/// moves the loads that a plain build takes out of loops, with their markers.
bool hoistInvariantLoads(llvm::Function &F,
                         llvm::FunctionAnalysisManager &Analyses);

/// Moves the markers on shared, local and constant addresses that the program
/// holds in integers to pointers into their objects.
void traceIntegerAddresses(llvm::Function &F);

/// Tells the host which pointers among its arguments \p Kernel uses, and under
/// what guards.
void recordArgumentUses(llvm::Function &Kernel,
                        llvm::FunctionAnalysisManager &Analyses,
                        ModuleState &State);

/// Gives the other markers' alignments their conditions, and tells each
/// subscript where its array is.
void completeConditions(llvm::Function &F,
                        llvm::FunctionAnalysisManager &Analyses,
                        ModuleState &State);

/// Binds every other marker, and passes origins between functions.
void bindMarkers(llvm::Function &F, ModuleState &State);

/// Gives innermost loops a copy without their affine checks, which runs when
/// the first and last iterations are in bounds.
void versionLoops(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

/// Turns the markers into code. \p Entry is null unless \p F is one.
void emitChecks(llvm::Function &F, BoundedEntry *Entry,
                llvm::FunctionAnalysisManager &Analyses, ModuleState &State);

/// Whether the branch of \p Block is one of emitChecks. Its first successor is
/// then for threads that have passed, and its second looks more closely.
bool endsInMemoryCheck(const llvm::BasicBlock &Block);

} // namespace cudasan

#endif
