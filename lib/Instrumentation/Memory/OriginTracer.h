// Traces a pointer back to the object that it came from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_ORIGINTRACER_H
#define CUDASAN_INSTRUMENTATION_MEMORY_ORIGINTRACER_H

#include "Analysis/Scopes.h"
#include "Analysis/StaticObject.h"
#include "Instrumentation/ModuleState.h"
#include "Marker.h"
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

/// \p Pointer as a generic address.
llvm::Value *emitAddress(llvm::IRBuilderBase &Builder, llvm::Value *Pointer);

/// What \p Pointer is derived from: a static object, a choice between pointers,
/// or a root. It follows offsets, casts, and rounding done on integers.
llvm::Value *baseOf(llvm::Value *Pointer);

bool mayPointToLocal(const llvm::Value *Pointer);

/// An argument's number, and an offset in its bytes.
using KernelArgument = std::pair<unsigned, unsigned>;
/// Where the host put \p Base, a pointer or an address, if it did.
std::optional<KernelArgument> kernelArgumentIn(llvm::Value *Base);
/// Where the host put the pointer that \p Pointer is derived from, if it did.
std::optional<KernelArgument> kernelArgumentBehind(llvm::Value *Pointer);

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
