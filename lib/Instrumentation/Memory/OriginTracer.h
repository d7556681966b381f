// Traces a pointer back to the object that it came from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_ORIGINTRACER_H
#define CUDASAN_INSTRUMENTATION_MEMORY_ORIGINTRACER_H

#include "Analysis/PointerBase.h"
#include "Analysis/Scopes.h"
#include "Analysis/StaticObject.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/ValueHandle.h"

namespace cudasan {

/// The text of a static object's root.
SiteTable::Chain describe(const StaticObject &Object, SiteTable &Sites);
/// That root, for an origin that may leave its function.
llvm::Value *emitTravellingRoot(llvm::IRBuilderBase &Builder,
                                SiteTable::Chain Text, const Options &Opts);

/// Binds \p M by its offset in \p Object, which needs no address.
void bindToStatic(Marker &M, const StaticObject &Object, Scopes &Lives,
                  SiteTable &Sites);

/// Whether \p Base came through a call that carried its Origin too.
bool hasPassedOrigin(llvm::Value *Base);

/// A dead local is recognised by its address, so no live one may take its
/// place. This erases the marks of its lifetime.
void separateComparedLocals(llvm::Function &F);

class OriginTracer {
public:
  OriginTracer(llvm::Function &F, ModuleState &State) : F(F), State(State) {}

  /// Bounds as generic addresses, swapped if the object is dead at \p At.
  Origin originAt(llvm::Value *Pointer, llvm::Instruction &At);

private:
  /// Available wherever \p Pointer is.
  Origin originOf(llvm::Value *Pointer);
  Origin emitCarving(llvm::IRBuilderBase &Builder, llvm::CallInst &MarkLive);
  Origin emitOrigin(llvm::Value *Base);
  Origin emitPhis(llvm::PHINode &Phi);

  llvm::Function &F;
  ModuleState &State;
  Scopes Lives;
  llvm::DenseMap<llvm::Value *, Origin> Known;
};

} // namespace cudasan

#endif
