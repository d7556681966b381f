// Keeps InstCombine from erasing the evidence of a bug.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/CombinerGuard.h"

#include "cudasan/Instrumentation/ModuleState.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Only a function that asks for one of LLVM's sanitizers keeps empty scopes.
/// This one changes nothing else in that pass.
constexpr Attribute::AttrKind KeepsEmptyScopes = Attribute::SanitizeMemory;

Function *functionBeingCombined(StringRef Pass, const Any &Unit) {
  if (Pass != InstCombinePass::name())
    return nullptr;
  auto *F = const_cast<Function *>(any_cast<const Function *>(Unit));
  return F->getParent()->getTargetTriple().isNVPTX() && isChecked(*F) ? F
                                                                      : nullptr;
}

/// An offset that claims to stay in bounds is taken for proof of an object.
void dropClaimsOnNull(Function &F) {
  SmallSetVector<Instruction *, 8> MayBeNull;
  for (Instruction &I : instructions(F))
    if (isa<SelectInst, PHINode>(I) &&
        any_of(I.operands(), IsaPred<ConstantPointerNull>))
      MayBeNull.insert(&I);
  for (size_t I = 0; I < MayBeNull.size(); ++I)
    for (User *By : MayBeNull[I]->users()) {
      if (auto *Offset = dyn_cast<GetElementPtrInst>(By))
        Offset->setNoWrapFlags(GEPNoWrapFlags::none());
      if (isa<GetElementPtrInst, SelectInst, PHINode>(By))
        MayBeNull.insert(cast<Instruction>(By));
    }
}

} // namespace

void guardAgainstCombiner(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerBeforeNonSkippedPassCallback(
      [](StringRef Pass, const Any &Unit) {
        if (Function *F = functionBeingCombined(Pass, Unit)) {
          F->addFnAttr(KeepsEmptyScopes);
          dropClaimsOnNull(*F);
        }
      });
  Callbacks.registerAfterPassCallback(
      [](StringRef Pass, const Any &Unit, const PreservedAnalyses &) {
        if (Function *F = functionBeingCombined(Pass, Unit))
          F->removeFnAttr(KeepsEmptyScopes);
      });
}

} // namespace cudasan
