// The calls that <cudasan/cudasan.h> makes for the pass.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Annotations.h"

#include "Analysis/Scopes.h"
#include "Recovery.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {

static CallInst *asViewSubscript(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() ==
                     "__cudasan_check_subscript"
             ? Call
             : nullptr;
}

void prepareAnnotations(Function &F, ModuleState &State) {
  if (!isChecked(F) || isIgnored(F, State.Opts.Ignored))
    return stripAnnotations(F);
  enum : uint8_t { Element, ElementSize, Name, Dimension, Index, Lower, Upper };
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (asMarkLive(&I) || asMarkDead(&I)) {
      cast<CallInst>(I).setOnlyAccessesInaccessibleMemory();
      cast<CallInst>(I).setCannotMerge();
    }
    CallInst *Call = asViewSubscript(I);
    if (!Call)
      continue;
    auto Given = [&](unsigned Which) { return Call->getArgOperand(Which); };
    auto Number = [&](unsigned Which) {
      return cast<ConstantInt>(Given(Which))->getZExtValue();
    };
    IRBuilder<> Builder(Call);
    const unsigned Access =
        State.addAccess(State.FunctionByName.at(F.getName()), AccessKind::Read,
                        Number(ElementSize));
    State.Accesses[Access].IsOfView = true;
    const Origin Allowed = {
        Given(Lower), Builder.CreateAdd(Given(Upper), Builder.getInt64(1)),
        Builder.getInt64(abi::staticRoot(State.Sites.prepend(
            abi::Field::Subscript, Twine(Number(Dimension)))))};
    const Marker M = Marker::create(
        Builder,
        {Given(Index),
         Builder.getInt64(1),
         Allowed,
         {Given(Element), Given(Name)}},
        Access, State.Opts.Recover ? OnFailure::Recover : OnFailure::Stop);
    Call->replaceAllUsesWith(
        M.recovers() ? emitDroppedUnless(Builder, &M.call(), Given(Element))
                     : Given(Element));
    Call->eraseFromParent();
  }
}

void stripAnnotations(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (asViewSubscript(I) || asMarkLive(&I) || asMarkDead(&I)) {
      if (!I.use_empty())
        I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
}

} // namespace cudasan
