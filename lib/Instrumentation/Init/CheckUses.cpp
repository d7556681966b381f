// A value's taint is the site that read the poison which it derives from, or 0.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckUses.h"

#include "Analysis/PointerBase.h"
#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Poison.h"
#include "TaintFlow.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cudasan {
namespace {

class TaintEmitter {
public:
  TaintEmitter(Function &F, const TaintFlow &Flow, ModuleState &State)
      : F(F), Flow(Flow), State(State), Builder(F.getContext()),
        Clean(Builder.getInt32(0)),
        LatestAddress(addVariable(Builder.getInt64Ty())),
        LatestNan(addVariable(Builder.getInt32Ty())) {}

  void run() {
    SmallVector<Instruction *> Original;
    for (BasicBlock *Block : ReversePostOrderTraversal(&F))
      append_range(Original, make_pointer_range(*Block));
    for (Instruction *I : Original)
      visit(*I);
    for (const auto &[Phi, Taint] : Phis)
      for (const auto &[Incoming, From] :
           zip_equal(Phi->incoming_values(), Phi->blocks()))
        Taint->addIncoming(taintOf(Incoming), From);

    const Trace Path = emitTraceAtEntry(F);
    std::vector<RareReport> Reports;
    for (const TaintFlow::Sink &S : Flow.sinks())
      Reports.push_back(reportOf(S, Path));
    emitRareReports(Reports);
    DominatorTree Dominators(F);
    PromoteMemToReg(Variables, Dominators);
  }

private:
  AllocaInst *addVariable(Type *Held) {
    IRBuilder<> Entry(&*F.getEntryBlock().begin());
    Variables.push_back(Entry.CreateAlloca(Held));
    Entry.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Entry.CreateStore(Constant::getNullValue(Held), Variables.back());
    return Variables.back();
  }

  Value *taintOf(Value *V) const { return Taints.lookup_or(V, Clean); }
  Value *load(AllocaInst *Variable) {
    return Builder.CreateLoad(Variable->getAllocatedType(), Variable);
  }
  void setIf(Value *Condition, AllocaInst *Variable, Value *New) {
    Builder.CreateStore(Builder.CreateSelect(Condition, New, load(Variable)),
                        Variable);
  }
  Value *either(Value *A, Value *B) {
    if (A == Clean || B == Clean || A == B)
      return A == Clean ? B : A;
    return Builder.CreateBinaryIntrinsic(Intrinsic::umax, A, B);
  }
  Value *onlyIf(Value *Condition, Value *Taint) {
    return Taint == Clean ? Clean
                          : Builder.CreateSelect(Condition, Taint, Clean);
  }
  Value *bitsOf(Value *V) {
    return Builder.CreateBitOrPointerCast(
        V,
        Builder.getIntNTy(F.getDataLayout().getTypeSizeInBits(V->getType())));
  }

  void visit(Instruction &I) {
    AllocaInst *Variable = Flow.variableOf(I);
    Value *Subject = Variable && isa<StoreInst>(I) ? Variable : &I;
    if (!Flow.isNeeded(Subject) && !(Flow.isSource(&I) && Flow.showsAsNan(&I)))
      return;
    Builder.SetInsertPoint(isa<PHINode>(I)
                               ? I.getParent()->getFirstInsertionPt()
                               : std::next(I.getIterator()));
    Builder.SetCurrentDebugLocation(I.getDebugLoc());
    if (Subject != &I)
      Builder.CreateStore(taintOf(I.getOperand(0)), Taints[Variable]);
    else
      Taints[&I] = emitTaint(I);
  }

  Value *emitTaint(Instruction &I) {
    if (Flow.isSource(&I))
      return ofSource(I);
    if (const std::optional<Declaration> Local = declarationBehind(I))
      return Builder.getInt32(Local->Site | abi::CertainFlag);
    if (isa<AllocaInst>(I))
      return addVariable(Builder.getInt32Ty());
    if (Flow.showsAsNan(&I))
      return onlyIf(emitIsNan(&I), load(LatestNan));
    if (AllocaInst *Variable = Flow.variableOf(I))
      return load(cast<AllocaInst>(Taints[Variable]));
    if (auto *Phi = dyn_cast<PHINode>(&I))
      return Phis
          .emplace_back(Phi, PHINode::Create(Clean->getType(),
                                             Phi->getNumIncomingValues(), "",
                                             Phi->getIterator()))
          .second;
    if (auto *Choice = dyn_cast<SelectInst>(&I)) {
      Value *Chosen = Builder.CreateSelect(Choice->getCondition(),
                                           taintOf(Choice->getTrueValue()),
                                           taintOf(Choice->getFalseValue()));
      return either(Chosen, taintOf(Choice->getCondition()));
    }
    if (Constant *Absorbing =
            ConstantExpr::getBinOpAbsorber(I.getOpcode(), I.getType())) {
      auto UnlessAbsorbed = [&](unsigned Index) {
        Value *Taint = taintOf(I.getOperand(Index));
        return Taint == Clean ? Clean
                              : onlyIf(Builder.CreateICmpNE(
                                           I.getOperand(1 - Index), Absorbing),
                                       Taint);
      };
      Value *OfFirst = UnlessAbsorbed(0);
      return either(OfFirst, UnlessAbsorbed(1));
    }
    Value *Any = Clean;
    for (Value *Operand : I.operands())
      Any = either(Any, taintOf(Operand));
    return Any;
  }

  /// On the bits, which -ffast-math says nothing of.
  Value *emitIsNan(Value *Number) {
    Value *Bits = bitsOf(Number);
    const APInt Infinity =
        APFloat::getInf(Number->getType()->getFltSemantics()).bitcastToAPInt();
    return Builder.CreateICmpUGT(Builder.CreateShl(Bits, 1),
                                 Builder.getInt(Infinity.shl(1)));
  }

  /// A byte or two say too little, so their whole word has to be poison.
  Value *emitEnclosingWord(Value *Pointer) {
    Type *Offset = F.getDataLayout().getIndexType(Pointer->getType());
    // LLVM takes ptrmask's result for its argument, and would then give the
    // program's own loads the wrong bytes of this word.
    Value *Aligned = Builder.CreatePtrAdd(
        Pointer, Builder.CreateNeg(Builder.CreateAnd(
                     Builder.CreatePtrToInt(Pointer, Offset), 3)));
    LoadInst *Word = Builder.CreateLoad(Builder.getInt32Ty(), Aligned);
    markAsOwn(*Word);
    return Word;
  }

  Value *ofSource(Instruction &I) {
    constexpr uint64_t LargestLoneVariable = 16;
    Value *Pointer = TaintFlow::pointerOf(I);
    const bool IsNarrow =
        F.getDataLayout().getTypeStoreSize(I.getType()) < sizeof abi::Poison;
    Value *Bits = IsNarrow ? emitEnclosingWord(Pointer) : bitsOf(&I);
    const unsigned Width = Bits->getType()->getIntegerBitWidth();
    Value *IsPoison = Builder.CreateICmpEQ(
        Bits, Builder.getInt(APInt::getSplat(Width, APInt(32, abi::Poison))));

    const std::optional<StaticObject> Object =
        variableAt(Pointer, F.getDataLayout());
    const bool IsCertain = Width > 32 || I.getType()->isFloatTy() ||
                           (Object && Object->fixedSize().value_or(
                                          UINT64_MAX) <= LargestLoneVariable);
    const SiteTable::Chain Read = State.Sites.prepend(
        abi::Field::Size,
        Twine(F.getDataLayout().getTypeStoreSize(I.getType()).getFixedValue()),
        describeFinding(abi::Finding::Uninitialized, TaintFlow::readOf(I),
                        State, "READ", Object));
    Value *Site = Builder.getInt32(Read | (IsCertain ? abi::CertainFlag : 0));
    if (!Object || !IsCertain)
      setIf(IsPoison, LatestAddress, emitAddress(Builder, Pointer));
    if (Flow.showsAsNan(&I))
      setIf(IsPoison, LatestNan, Site);
    return Flow.isNeeded(&I) ? onlyIf(IsPoison, Site) : Clean;
  }

  RareReport reportOf(const TaintFlow::Sink &S, const Trace &Path) {
    Builder.SetInsertPoint(S.Before);
    Value *Taint = taintOf(S.Used), *Address = load(LatestAddress);
    if (S.Destination)
      Taint = onlyIf(
          Builder.CreateIntrinsic(
              Intrinsic::nvvm_isspacep_global,
              Builder.CreateAddrSpaceCast(S.Destination, Builder.getPtrTy())),
          Taint);
    const Instruction &At =
        isa<AtomicRMWInst>(S.Used) ? *cast<Instruction>(S.Used) : *S.Before;
    Value *Use = Builder.getInt32(
        describeFinding(abi::Finding::Uninitialized, At, State));
    return {S.Before, Builder.CreateIsNotNull(Taint),
            [=](IRBuilderBase &Builder) {
              runtime::emitCheckerCall(
                  Builder, "report_poison",
                  {Use, Path.CallPath, Path.Launch, Taint, Address});
            }};
  }

  Function &F;
  const TaintFlow &Flow;
  ModuleState &State;
  IRBuilder<> Builder;
  Value *const Clean;
  SmallVector<AllocaInst *> Variables;
  /// Of the thread's latest read of poison, and of its latest as a number.
  AllocaInst *const LatestAddress, *const LatestNan;
  /// For a plain variable, the one that holds its taint.
  DenseMap<Value *, Value *> Taints;
  SmallVector<std::pair<PHINode *, PHINode *>> Phis;
};

} // namespace

void checkUses(Function &F, ModuleState &State) {
  if (const TaintFlow Flow(F, State); !Flow.sinks().empty())
    TaintEmitter(F, Flow, State).run();
}

} // namespace cudasan
