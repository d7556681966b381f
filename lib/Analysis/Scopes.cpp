// Where a local variable, or a block carved out in device code, is dead.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Scopes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {

static CallInst *asCallOf(Value *V, StringRef Name) {
  auto *Call = dyn_cast<CallInst>(V);
  return Call && Call->getCalledOperand()->getName() == Name ? Call : nullptr;
}

CallInst *asMarkLive(Value *V) { return asCallOf(V, "__cudasan_mark_live"); }
CallInst *asMarkDead(Value *V) { return asCallOf(V, "__cudasan_mark_dead"); }

bool endsLife(Instruction &I) {
  auto *Mark = dyn_cast<LifetimeIntrinsic>(&I);
  return Mark ? Mark->getIntrinsicID() == Intrinsic::lifetime_end
              : asMarkDead(&I) != nullptr;
}

Instruction *Scopes::Life::changeBefore(Instruction &At) const {
  Instruction *Latest = nullptr;
  if (const auto Found = Changes.find(At.getParent()); Found != Changes.end())
    for (Instruction *Change : Found->second)
      if (Change->comesBefore(&At) && (!Latest || Latest->comesBefore(Change)))
        Latest = Change;
  return Latest;
}

Scopes::Life &Scopes::lifeOf(Value *Object) {
  const auto [Entry, IsNew] = Lives.try_emplace(Object);
  CallInst *Carving = asMarkLive(Object);
  if (!IsNew || !(Carving || isa<AllocaInst>(Object)))
    return Entry->second;
  auto &Changes = Entry->second.Changes;
  for (User *By : Object->users())
    if (Carving ? asMarkDead(By) != nullptr : isa<LifetimeIntrinsic>(By))
      Changes[cast<Instruction>(By)->getParent()].push_back(
          cast<Instruction>(By));
  if (Carving && !Changes.empty())
    Changes[Carving->getParent()].push_back(Carving);
  return Entry->second;
}

bool Scopes::mayBeDead(Value *Object, Instruction &At) {
  Life &L = lifeOf(Object);
  if (L.Changes.empty())
    return false;
  if (Instruction *Change = L.changeBefore(At))
    return endsLife(*Change);
  SmallSetVector<BasicBlock *, 8> Entered;
  Entered.insert(At.getParent());
  for (size_t I = 0; I < Entered.size(); ++I) {
    if (L.LiveOnEntry.contains(Entered[I]))
      continue;
    for (BasicBlock *From : predecessors(Entered[I])) {
      Instruction *Change = L.changeBefore(*From->getTerminator());
      if (!Change)
        Entered.insert(From);
      else if (endsLife(*Change))
        return true;
    }
  }
  L.LiveOnEntry.insert_range(Entered);
  return false;
}

Value *Scopes::emitIsDead(Value *Object, Instruction &At) {
  if (!mayBeDead(Object, At))
    return nullptr;
  Life &L = lifeOf(Object);
  LLVMContext &Context = At.getContext();
  if (L.changeBefore(At))
    return ConstantInt::getTrue(Context);
  if (!L.IsDead) {
    L.IsDead = std::make_unique<SSAUpdater>();
    L.IsDead->Initialize(Type::getInt1Ty(Context), "dead");
    L.IsDead->AddAvailableValue(&At.getFunction()->getEntryBlock(),
                                ConstantInt::getFalse(Context));
    for (BasicBlock *Block : make_first_range(L.Changes))
      L.IsDead->AddAvailableValue(
          Block, ConstantInt::getBool(Context, endsLife(*L.changeBefore(
                                                   *Block->getTerminator()))));
  }
  return L.IsDead->GetValueInMiddleOfBlock(At.getParent());
}

} // namespace cudasan
