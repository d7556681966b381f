// Turns the integer arithmetic of lifted addresses into pointer arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Addresses.h"

#include "AddressRoles.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

/// Rebuilds the chains of integers that lead to addresses in one space.
///
/// A 64-bit address becomes a pointer. A 32-bit one becomes a 32-bit offset
/// from its shared variable, since its terms may wrap, and so that checks stay
/// 32-bit too. If it has no single variable, it stays for
/// traceIntegerAddresses.
class ChainBuilder {
public:
  ChainBuilder(Function &F, const AddressRoles &Roles, unsigned Space)
      : F(F), Roles(Roles), Builder(F.getContext()),
        Pointer(Builder.getPtrTy(Space)) {}

  void run(ArrayRef<IntToPtrInst *> Casts) {
    for (IntToPtrInst *Cast : Casts)
      Needed.insert(Cast->getOperand(0));
    for (size_t I = 0; I < Needed.size(); ++I)
      Needed.insert_range(Roles.sourcesOf(Needed[I]));
    const ReversePostOrderTraversal<Function *> Blocks(&F);
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        if (Needed.contains(&I))
          Order.push_back(&I);
    findVariables();
    for (Instruction *I : Order)
      rebuild(*I);
    for (Instruction *I : Order)
      if (auto *Phi = dyn_cast<PHINode>(I); Phi && Rebuilt.contains(Phi))
        for (const auto &[Incoming, From] :
             zip(Phi->incoming_values(), Phi->blocks()))
          cast<PHINode>(Rebuilt[Phi])
              ->addIncoming(isNarrow(Phi) ? offsetOf(Incoming)
                                          : pointerOf(Incoming),
                            From);
    for (IntToPtrInst *Cast : Casts)
      Replacements.emplace_back(Cast, pointerOf(Cast->getOperand(0)));
    // Otherwise a loop would step both the integer and the pointer.
    for (Instruction *I : Order)
      if (isa<PHINode>(I) && Rebuilt.contains(I))
        Replacements.emplace_back(I, integerOf(*I));
  }

  /// To be made last, since Roles knows only the old values.
  std::vector<std::pair<WeakVH, WeakTrackingVH>> Replacements;

private:
  static bool isNarrow(const Value *V) { return V->getType()->isIntegerTy(32); }

  void insertAfter(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    Builder.SetInsertPoint(I ? *I->getInsertionPointAfterDef()
                             : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  }

  /// Finds the one shared variable behind each value, where there is one.
  void findVariables() {
    // It stands for several, or for one that is not known.
    Constant *Other = PoisonValue::get(Pointer);
    for (bool HasChanged = true; std::exchange(HasChanged, false);)
      for (Instruction *I : Order) {
        const SmallVector<Value *, 2> Sources = Roles.sourcesOf(I);
        Value *Named = isa<PtrToIntInst>(I) ? I->getOperand(0) : nullptr;
        Constant *Found = !Sources.empty() ? nullptr
                          : isa_and_nonnull<GlobalVariable>(Named) &&
                                  Named->getType() == Pointer
                              ? cast<Constant>(Named)
                              : Other;
        for (Value *Source : Sources) {
          Constant *Next = isa<Instruction, UndefValue>(Source)
                               ? Variables.lookup(Source)
                               : Other;
          Found = !Found || Found == Next ? Next : Next ? Other : Found;
        }
        HasChanged |= std::exchange(Variables[I], Found) != Found;
      }
  }
  GlobalVariable *variableOf(Value *V) const {
    return dyn_cast_or_null<GlobalVariable>(Variables.lookup(V));
  }

  Value *offsetOf(Value *V) const {
    return isa<UndefValue>(V) ? V : Rebuilt.at(V);
  }

  Value *pointerOf(Value *V) {
    if (Value *Known = Rebuilt.lookup(V))
      return Known;
    if (auto *Cast = dyn_cast<PtrToIntInst>(V);
        Cast && Cast->getOperand(0)->getType() == Pointer)
      return Cast->getOperand(0);
    const IRBuilderBase::InsertPointGuard Keep(Builder);
    insertAfter(V);
    Value *&Root = Roots[V];
    return Root ? Root : Root = Builder.CreateIntToPtr(V, Pointer);
  }

  Value *integerOf(Instruction &I) {
    insertAfter(&I);
    if (!isNarrow(&I))
      return Builder.CreatePtrToInt(Rebuilt[&I], I.getType());
    return Builder.CreateAdd(
        Builder.Insert(new PtrToIntInst(variableOf(&I), I.getType())),
        Rebuilt[&I]);
  }

  void rebuild(Instruction &I) {
    const SmallVector<Value *, 2> Sources = Roles.sourcesOf(&I);
    GlobalVariable *Variable = variableOf(&I);
    if (isNarrow(&I) ? !Variable
                     : Sources.empty() || (isa<CastInst>(I) && !Variable))
      return;
    insertAfter(&I);
    Builder.SetCurrentDebugLocation(I.getDebugLoc());
    auto Of = [&](Value *V) {
      return isNarrow(&I) ? offsetOf(V) : pointerOf(V);
    };
    Value *New = nullptr;
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      New = PHINode::Create(isNarrow(&I) ? I.getType() : Pointer,
                            Phi->getNumIncomingValues(), "", I.getIterator());
    } else if (isa<SelectInst>(I)) {
      Value *IfTrue = Of(Sources[0]);
      New = Builder.CreateSelect(I.getOperand(0), IfTrue, Of(Sources[1]));
    } else if (isa<CastInst>(I) && !isNarrow(&I)) {
      New = Builder.CreatePtrAdd(
          Variable, Builder.CreateSExt(offsetOf(Sources[0]), I.getType()));
    } else if (isa<CastInst>(I)) {
      New = isa<PtrToIntInst>(I) || isa<PtrToIntInst>(Sources[0])
                ? Builder.getInt32(0)
                : Builder.CreateSub(
                      &I, Builder.CreatePtrToInt(Variable, I.getType()));
    } else {
      Value *Step = stepOf(I, Sources[0]);
      New = isNarrow(&I) ? Builder.CreateAdd(Of(Sources[0]), Step)
                         : Builder.CreatePtrAdd(Of(Sources[0]), Step);
    }
    Rebuilt[&I] = New;
  }

  /// How far \p I is from \p Source, which is one of its operands.
  Value *stepOf(Instruction &I, Value *Source) {
    Value *Other = I.getOperand(I.getOperand(0) == Source);
    if (I.getOpcode() == Instruction::Add)
      return Other;
    return I.getOpcode() == Instruction::Sub ? Builder.CreateNeg(Other)
                                             : Builder.CreateSub(&I, Source);
  }

  Function &F;
  const AddressRoles &Roles;
  IRBuilder<> Builder;
  PointerType *const Pointer;
  SetVector<Value *> Needed;
  /// Each comes after its operands, unless it is a phi.
  std::vector<Instruction *> Order;
  DenseMap<Value *, Constant *> Variables;
  DenseMap<Value *, Value *> Rebuilt, Roots;
};

void rebuildChains(Function &F) {
  using namespace NVPTXAS;
  for (const unsigned Space :
       {ADDRESS_SPACE_GENERIC, ADDRESS_SPACE_LOCAL, ADDRESS_SPACE_SHARED}) {
    SmallVector<IntToPtrInst *> Casts;
    for (Instruction &I : instructions(F))
      if (auto *Cast = dyn_cast<IntToPtrInst>(&I);
          Cast && Cast->getAddressSpace() == Space)
        Casts.push_back(Cast);
    if (Casts.empty())
      continue;
    const AddressRoles Roles(F);
    ChainBuilder Chains(F, Roles, Space);
    Chains.run(Casts);
    SmallVector<WeakTrackingVH> Unused;
    for (const auto &[Old, New] : Chains.Replacements)
      if (Old != New) {
        Old->replaceAllUsesWith(New);
        Unused.emplace_back(Old);
      }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  }
}

bool isUsedAsPointer(const Argument &Arg) {
  return Arg.getType()->isIntegerTy(64) &&
         any_of(Arg.users(), [](const User *By) {
           return isa<IntToPtrInst>(By) &&
                  !By->getType()->getPointerAddressSpace();
         });
}

/// Returns whether \p F was replaced. Its callers then have new chains.
bool retypeParameters(Function &F) {
  if (F.isDeclaration() || none_of(F.args(), isUsedAsPointer))
    return false;
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto Types =
      map_to_vector(F.args(), [&](const Argument &Arg) -> Type * {
        return isUsedAsPointer(Arg) ? Builder.getPtrTy() : Arg.getType();
      });
  Function *New = Function::Create(
      FunctionType::get(F.getReturnType(), Types, /*isVarArg=*/false),
      F.getLinkage(), "", F.getParent());
  New->copyAttributesFrom(&F);
  New->takeName(&F);
  New->setSubprogram(F.getSubprogram());
  for (const auto &[Old, Arg] : zip_equal(F.args(), New->args())) {
    for (User *By : make_early_inc_range(Old.users()))
      if (isa<IntToPtrInst>(By) && By->getType() == Arg.getType())
        By->replaceAllUsesWith(&Arg);
    Old.replaceAllUsesWith(Builder.CreateBitOrPointerCast(&Arg, Old.getType()));
  }
  New->splice(New->begin(), &F);
  for (User *By : make_early_inc_range(F.users())) {
    auto &Call = cast<CallInst>(*By);
    Builder.SetInsertPoint(&Call);
    for (const auto &[Given, Wanted] : zip_equal(Call.args(), Types))
      Given.set(Builder.CreateBitOrPointerCast(Given, Wanted));
    Call.setCalledFunction(New);
  }
  F.eraseFromParent();
  return true;
}

} // namespace

void recoverPointers(Module &M) {
  // Each round takes pointers one level of calls further out. Beyond the last,
  // a callee looks its bounds up itself.
  constexpr unsigned MostRounds = 8;
  SetVector<Function *> Changed;
  for (Function &F : M)
    if (!F.isDeclaration())
      Changed.insert(&F);
  for (unsigned Round = 0; !Changed.empty(); ++Round) {
    for (Function *F : Changed)
      rebuildChains(*F);
    SmallVector<WeakVH> Calls;
    for (Function *F : Changed.takeVector()) {
      const SmallVector<WeakVH> Own(F->users());
      if (Round < MostRounds && retypeParameters(*F))
        append_range(Calls, Own);
    }
    for (Value *Call : Calls)
      Changed.insert(cast<CallInst>(Call)->getFunction());
  }
}

} // namespace cudasan::ptx
