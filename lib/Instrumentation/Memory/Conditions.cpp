// The checks of subscripts and alignment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Conditions.h"

#include "Analysis/LinearForm.h"
#include "Instrumentation/Core/SiteTable.h"
#include "OriginTracer.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

constexpr uint64_t MostAlignment = 128;

/// Whether the first access to a view's \p Element after \p At writes it.
bool isWrittenNext(Value *Element, Instruction &At) {
  constexpr unsigned MostInstructions = 256;
  unsigned Seen = 0;
  auto IsElement = [&](Value *Pointer) {
    // Under recovery, it reaches its access through a choice for each check.
    while (auto *Choice = dyn_cast<SelectInst>(
               Pointer = Pointer->stripInBoundsConstantOffsets()))
      Pointer = Choice->getTrueValue();
    return Pointer == Element->stripInBoundsConstantOffsets();
  };
  auto Choice = dyn_cast<SelectInst>(Element);
  for (; Choice; Choice = dyn_cast<SelectInst>(Element))
    Element = Choice->getTrueValue();
  for (Instruction *I = At.getNextNode(); I && ++Seen < MostInstructions;
       I = I->getNextNode())
    if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst,
            MemIntrinsic>(I) &&
        IsElement(I->getOperand(isa<StoreInst>(I))))
      return !isa<LoadInst>(I);
  return false;
}

/// A value with the lowest \p Bits bits of \p V that is the same in every
/// iteration of the loops whose steps leave those bits alone; null for zero.
Value *withSameLowBits(Value *V, unsigned Bits, ScalarEvolution &Evolution) {
  for (;;) {
    auto *Phi = dyn_cast<PHINode>(V);
    const SCEV *S = Evolution.getSCEV(V);
    if (V->getType()->isIntegerTy() && Evolution.getMinTrailingZeros(S) >= Bits)
      return nullptr;
    auto *Stride = dyn_cast<SCEVAddRecExpr>(S);
    BasicBlock *Entry =
        Stride ? Stride->getLoop()->getLoopPredecessor() : nullptr;
    if (!Phi || !Entry || Phi->getParent() != Stride->getLoop()->getHeader() ||
        !Stride->isAffine() ||
        Evolution.getMinTrailingZeros(Stride->getStepRecurrence(Evolution)) <
            Bits)
      return V;
    V = Phi->getIncomingValueForBlock(Entry);
  }
}

/// Null if they are zero.
Value *emitLowBits(IRBuilderBase &Builder, const LinearForm &Form, Align Needed,
                   ScalarEvolution &Evolution) {
  const uint64_t Mask = Needed.value() - 1;
  Value *Sum =
      Form.Constant & Mask ? Builder.getInt64(Form.Constant & Mask) : nullptr;
  for (const LinearForm::Term &T : Form.Terms) {
    Value *Leaf =
        T.Scale & Mask
            ? withSameLowBits(T.Leaf, Log2(Needed) - countr_zero(T.Scale),
                              Evolution)
            : nullptr;
    if (!Leaf)
      continue;
    Leaf = Leaf->getType()->isPointerTy()
               ? emitAddress(Builder, Leaf)
               : Builder.CreateIntCast(Leaf, Builder.getInt64Ty(),
                                       T.Widening ==
                                           LinearForm::Extension::Signed);
    if (T.Scale != 1)
      Leaf = Builder.CreateMul(Leaf, Builder.getInt64(T.Scale));
    Sum = Sum ? Builder.CreateAdd(Leaf, Sum) : Leaf;
  }
  return Sum ? Builder.CreateAnd(Sum, Mask) : nullptr;
}

} // namespace

Marker::Condition conditionOn(IRBuilderBase &Builder, const Subscript &S,
                              Value *Array, SiteTable &Sites) {
  const SiteTable::Chain Text =
      Sites.prepend(abi::Field::Subscript, Twine(S.Dimension),
                    Sites.prepend(abi::Field::Object, S.Array));
  return {Builder.CreateSExt(S.Index, Builder.getInt64Ty()),
          Builder.getInt64(1),
          {Builder.getInt64(0), Builder.getInt64(S.Extent),
           Builder.getInt64(abi::staticRoot(Text))},
          {Array, Builder.getInt64(0)}};
}

Value *unplacedArrayOf(Marker M) {
  Value *Subject = M.details().Subject;
  return Subject && Subject->getType()->isPointerTy() ? Subject : nullptr;
}

void placeArray(Marker &M, SiteTable &Sites) {
  Value *Array = unplacedArrayOf(M);
  if (isWrittenNext(Array, M.call()))
    M.setOfViewWrite();
  IRBuilder<> Builder(&M.call());
  const auto Object = StaticObject::behind(Array, M.call().getDataLayout());
  if (!Object)
    return M.describe(M.origin().Root,
                      {emitAddress(Builder, baseOf(Array)), M.details().Name});
  const auto Text = static_cast<SiteTable::Chain>(
      cast<ConstantInt>(M.origin().Root)->getZExtValue());
  M.describe(Builder.getInt64(abi::staticRoot(
                 Sites.prepend(abi::Field::Space, Object->space(), Text))),
             {Builder.getInt64(0), M.details().Name});
}

bool isEvidentlyAligned(const StaticObject &Object, Value *Pointer,
                        Align Needed) {
  const std::optional<int64_t> Offset = Object.constantOffsetOf(Pointer);
  return Needed == 1 ||
         (Offset && isAligned(Needed, *Offset) && Object.alignTo(Needed));
}

void simplifyAlignments(Function &F, ScalarEvolution &Evolution) {
  for (Marker M : Marker::allIn(F)) {
    Value *Address = nullptr;
    uint64_t Mask = 0;
    if (!M.isCondition() || !match(M.origin().Begin, m_Zero()) ||
        !match(M.origin().End, m_One()) ||
        !match(M.position(), m_And(m_Value(Address), m_ConstantInt(Mask))) ||
        !isMask_32(Mask) || Mask > MostAlignment)
      continue;
    IRBuilder<> Builder(&M.call());
    Value *LowBits =
        emitLowBits(Builder, LinearForm::ofSmall(Address, F.getDataLayout()),
                    Align(Mask + 1), Evolution);
    M.call().setArgOperand(0, LowBits ? LowBits : Builder.getInt64(0));
  }
}

void splitOffAlignment(Marker M, ScalarEvolution &Evolution, SiteTable &Sites) {
  const Align Needed = M.alignment();
  if (Needed == 1)
    return;
  M.setAlignment(Align(1));
  IRBuilder<> Builder(&M.call());
  const DataLayout &Layout = M.call().getDataLayout();
  const auto Object = StaticObject::behind(M.pointer(), Layout);
  Value *Subject = Object ? Object->emitOffset(Builder, M.pointer())
                          : emitAddress(Builder, M.pointer());
  LinearForm Form = LinearForm::of(Subject, Layout);
  if (Object && !Object->alignTo(Needed))
    Form.Terms.push_back({Object->base(), LinearForm::Extension::None, 1});
  Value *LowBits = emitLowBits(Builder, Form, Needed, Evolution);
  if (!LowBits) {
    RecursivelyDeleteTriviallyDeadInstructions(Subject);
    return;
  }
  const SiteTable::Chain Text =
      Sites.prepend(abi::Field::Alignment, Twine(Needed.value()),
                    Object ? describe(*Object, Sites) : 0);
  M.addCondition({LowBits,
                  Builder.CreateZExt(Builder.CreateIsNotNull(M.size()),
                                     Builder.getInt64Ty()),
                  {Builder.getInt64(0), Builder.getInt64(1),
                   Builder.getInt64(abi::staticRoot(Text))},
                  {Subject, Builder.getInt64(0)}});
}

} // namespace cudasan
