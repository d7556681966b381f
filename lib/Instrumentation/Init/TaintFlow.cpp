// Which values of a function may derive from poison, and where they are used.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TaintFlow.h"

#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/Marker.h"
#include "Poison.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

bool isScalar(Type *T) { return T->isIntOrPtrTy() || T->isFloatingPointTy(); }

/// The optimiser packs small variables into wider integers, and cuts them out.
bool packs(Instruction &I) {
  return I.getType()->isIntegerTy() && I.getType()->getIntegerBitWidth() > 32 &&
         (match(&I, m_Shift(m_Value(), m_SpecificInt(32))) ||
          match(&I, m_DisjointOr(m_Value(), m_Value())) ||
          match(&I, m_And(m_Value(), m_Negative())));
}

bool computes(Value *V) {
  auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call ? Call->doesNotAccessMemory() && !Call->isConvergent()
              : isa<BinaryOperator, UnaryOperator, CmpInst, GetElementPtrInst>(
                    V);
}

bool keepsNan(Value *V) {
  auto *Variable = dyn_cast<AllocaInst>(V);
  Type *Held = Variable ? Variable->getAllocatedType() : V->getType();
  if (!Held->isFloatTy() && !Held->isDoubleTy())
    return false;
  auto *Call = dyn_cast<IntrinsicInst>(V);
  return !Call || is_contained({Intrinsic::fma, Intrinsic::fmuladd,
                                Intrinsic::fabs, Intrinsic::sqrt},
                               Call->getIntrinsicID());
}

} // namespace

TaintFlow::TaintFlow(Function &F, ModuleState &State) : State(State) {
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && isScalar(Local->getAllocatedType()) &&
        isAllocaPromotable(Local))
      Variables.insert(Local);
  for (Instruction &I : instructions(F)) {
    if (mayReadPoison(I))
      Sources.insert(&I);
    const std::optional<Declaration> Local = declarationBehind(I);
    if (isSource(&I) || Local)
      Tainted.insert(&I);
    if (auto *Load = dyn_cast<LoadInst>(&I);
        (Local && !Local->IsOfStruct) ||
        (isSource(&I) && Load && isScalarRead(*Load)))
      Meant.insert(&I);
  }
  spread(Tainted);
  Hidden.insert_range(make_filter_range(Tainted, std::not_fn(keepsNan)));
  spread(Hidden);
  for (Value *V : make_filter_range(Tainted, computes))
    if (!cast<Instruction>(V)->isShift() &&
        !cast<Instruction>(V)->isBitwiseLogicOp())
      Meant.insert(V);
  spread(Meant);
  for (Instruction &I : instructions(F))
    findSinks(I);
  findNeeded();
}

Instruction &TaintFlow::readOf(Instruction &Source) {
  auto *Whole = isa<ExtractElementInst>(Source)
                    ? dyn_cast<LoadInst>(Source.getOperand(0))
                    : nullptr;
  return Whole ? *Whole : Source;
}

Value *TaintFlow::pointerOf(Instruction &Source) {
  return readOf(Source).getOperand(0);
}

AllocaInst *TaintFlow::variableOf(Instruction &I) const {
  auto *Local = dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&I));
  return Variables.contains(Local) ? Local : nullptr;
}

bool TaintFlow::mayReadPoison(Instruction &I) {
  Instruction &Read = readOf(I);
  auto *Update = dyn_cast<AtomicRMWInst>(&Read);
  // A bit-field's neighbours are read with it.
  if ((Update ? Update->getOperation() == AtomicRMWInst::Xchg
              : !isa<LoadInst>(Read)) ||
      !isScalar(I.getType()) || variableOf(Read) ||
      Read.getName().starts_with("bf.load") ||
      isIgnoredAt(Read, Checker::Init, State))
    return false;
  const uint64_t Size = I.getDataLayout().getTypeStoreSize(I.getType());
  const Spaces May = Spaces::of(pointerOf(I));
  const std::optional<StaticObject> Object =
      variableAt(pointerOf(I), I.getDataLayout());
  const bool IsWide = Size == 4 || Size == 8;
  if ((Object && !is_contained({"shared", "local"}, Object->space())) ||
      (!IsWide && (Size > 2 || &Read != &I || !May.isShareable())))
    return false;
  // Libraries fill tiles with whatever lies beyond the valid items.
  return May.Global ||
         ((May.Shared || May.Local) && (Update || !isInLibrary(Read, State)));
}

Value *TaintFlow::heirOf(Use &U) const {
  auto &By = *cast<Instruction>(U.getUser());
  if (AllocaInst *Variable = variableOf(By))
    return isa<LoadInst>(By)       ? &By
           : U.getOperandNo() == 0 ? static_cast<Value *>(Variable)
                                   : nullptr;
  const bool Passes =
      computes(&By) || isa<CastInst, SelectInst, PHINode, FreezeInst>(By);
  return Passes && isScalar(By.getType()) && !packs(By) ? &By : nullptr;
}

void TaintFlow::spread(Values &Set) const {
  for (size_t Next = 0; Next < Set.size(); ++Next)
    for (Use &U : Set[Next]->uses())
      if (Value *Heir = heirOf(U))
        Set.insert(Heir);
}

void TaintFlow::findSinks(Instruction &I) {
  if (variableOf(I) || isIgnoredAt(I, Checker::Init, State))
    return;
  auto Add = [&](Value *Used, Value *Destination = nullptr) {
    if (Tainted.contains(Used))
      Sinks.push_back({&I, Used, Destination});
  };
  if (isa<BranchInst, SwitchInst>(I) && I.getNumSuccessors() > 1 &&
      !isInLibrary(I, State))
    Add(I.getOperand(0));
  // Or the check of its bounds would report it first, as an overflow.
  if (const std::optional<Marker> M = Marker::of(I); M && M->constantSize())
    Add(M->position());
  if (Value *Pointer = getLoadStorePointerOperand(&I);
      Pointer && !State.Opts.ChecksMemory)
    Add(Pointer);
  if (auto *Store = dyn_cast<StoreInst>(&I);
      Store && Meant.contains(Store->getValueOperand()))
    if (const Spaces May = Spaces::of(Store->getPointerOperand()); May.Global)
      Add(Store->getValueOperand(),
          May.Shared || May.Local ? Store->getPointerOperand() : nullptr);
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    Add(Update->getValOperand());
    if (isSource(Update))
      Sinks.push_back({Update->getNextNode(), Update});
  }
}

void TaintFlow::findNeeded() {
  for (const Sink &S : Sinks)
    Needed.insert(S.Used);
  for (size_t Next = 0; Next < Needed.size(); ++Next) {
    auto &I = *cast<Instruction>(Needed[Next]);
    auto Need = [&](Value *From) {
      if (Tainted.contains(From))
        Needed.insert(From);
    };
    if (isSource(&I) || showsAsNan(&I))
      continue;
    if (!isa<AllocaInst>(I))
      for_each(I.operands(), Need);
    else
      for (User *By : I.users())
        if (auto *Store = dyn_cast<StoreInst>(By))
          Need(Store->getValueOperand());
  }
}

} // namespace cudasan
