// Finds accesses whose part in a hand-off is not what their kind suggests.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FlagIdioms.h"

#include "Analysis/Synchronization.h"
#include "Instrumentation/Core/ModuleState.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

constexpr size_t MostSteps = 16;
constexpr StringLiteral UpdateTag = "cudasan.volatile.update",
                        UnlockTag = "cudasan.unlock";

/// Lifted PTX has its floating-point arithmetic in inline PTX.
bool isArithmetic(const Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  return isa<BinaryOperator, UnaryOperator, CastInst, FreezeInst>(V) ||
         (Call && Call->doesNotAccessMemory() && !Call->isConvergent());
}

bool isUpdate(const Value *Read, const Value *Write) {
  auto *Load = dyn_cast<LoadInst>(Read);
  auto *Store = dyn_cast<StoreInst>(Write);
  return Load && Store && Load->isVolatile() && Store->isVolatile() &&
         !Load->isAtomic() && !Store->isAtomic() &&
         Load->getPointerOperand()->stripPointerCasts() ==
             Store->getPointerOperand()->stripPointerCasts();
}

bool storesUpdate(const Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !Store->isVolatile() ||
      match(Store->getValueOperand(),
            m_CombineOr(m_Or(m_Load(m_Value()), m_Constant()),
                        m_And(m_Load(m_Value()), m_Constant()))))
    return false;
  SmallSetVector<const Value *, MostSteps> Inputs;
  Inputs.insert(Store->getValueOperand());
  for (size_t Next = 0; Next < std::min(Inputs.size(), MostSteps); ++Next) {
    if (isUpdate(Inputs[Next], Store))
      return true;
    if (isArithmetic(Inputs[Next]))
      Inputs.insert_range(cast<User>(Inputs[Next])->operand_values());
  }
  return false;
}

bool loadsOnlyToUpdate(const Instruction &I) {
  if (!isa<LoadInst>(I) || !I.isVolatile())
    return false;
  SmallSetVector<const User *, MostSteps> Results(from_range, I.users());
  for (size_t Next = 0; Next < Results.size(); ++Next)
    if (Next < MostSteps && isArithmetic(Results[Next]))
      Results.insert_range(Results[Next]->users());
    else if (!isUpdate(&I, Results[Next]))
      return false;
  return true;
}

bool unlocks(const Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !Store->isSimple() ||
      !isa<ConstantInt>(Store->getValueOperand()))
    return false;
  return any_of(Store->getPointerOperand()->users(), [&](const User *By) {
    auto *Exchange = dyn_cast<AtomicRMWInst>(By);
    auto *Take = dyn_cast<Instruction>(By);
    return (isa<AtomicCmpXchgInst>(By) ||
            (Exchange && Exchange->getOperation() == AtomicRMWInst::Xchg)) &&
           !Take->use_empty() && Take->getFunction() == I.getFunction() &&
           isPotentiallyReachable(Take, &I);
  });
}

Function *copyWithoutResult(Function &F) {
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&F, Values);
  Copy->setName(F.getName() + "$unused");
  for (BasicBlock &Block : *Copy)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      Return->setOperand(0, Constant::getNullValue(F.getReturnType()));
  return Copy;
}

} // namespace

void exposeUnusedAtomics(Module &M) {
  // Such as atomicAdd and atomicMax_block.
  static const Regex Name("^_ZL[0-9]+atomic[A-Z]");
  for (Function *Wrapper : to_vector(make_pointer_range(M))) {
    if (!Wrapper->hasOptNone() || !isChecked(*Wrapper) ||
        Wrapper->getReturnType()->isVoidTy() || !Name.match(Wrapper->getName()))
      continue;
    Function *Copy = nullptr;
    for (Use &Each : make_early_inc_range(Wrapper->uses()))
      if (auto *Call = dyn_cast<CallInst>(Each.getUser());
          Call && Call->isCallee(&Each) && Call->use_empty() &&
          isChecked(*Call->getFunction())) {
        Copy = Copy ? Copy : copyWithoutResult(*Wrapper);
        Call->setCalledFunction(Copy);
      }
  }
}

void tagFlagIdioms(Function &F) {
  tagUnusedAtomics(F);
  for (Instruction &I : instructions(F))
    if (storesUpdate(I) || loadsOnlyToUpdate(I))
      I.setMetadata(UpdateTag, MDNode::get(F.getContext(), {}));
    else if (unlocks(I))
      I.setMetadata(UnlockTag, MDNode::get(F.getContext(), {}));
}

bool isVolatileUpdate(const Instruction &I) {
  return isa<StoreInst>(I) && I.hasMetadata(UpdateTag);
}

bool isOnlyForVolatileUpdate(const Instruction &I) {
  return isa<LoadInst>(I) && I.hasMetadata(UpdateTag);
}

bool isPlainUnlock(const Instruction &I) { return I.hasMetadata(UnlockTag); }

} // namespace cudasan
