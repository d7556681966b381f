// An address or index as a sum of thread ids and loop counters, each with a
// uniform stride.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IndexForm.h"

#include "Analysis/PointerBase.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

constexpr unsigned IntBits = 32;

IndexForm uniformForm(const Product &Value) {
  IndexForm Form;
  Form.Offset.add(Value);
  return Form;
}

IndexForm counting(const Counter &Counts, const Product &Stride = {}) {
  IndexForm Form;
  Form.Terms.push_back({Counts, Stride});
  return Form;
}

/// Such as `step % 2`, which picks one of two buffers. It counts as free to
/// take any value in its range, in every thread.
std::optional<IndexForm> ofSmallValue(Instruction &I) {
  constexpr uint64_t MostValues = 1 << 16;
  const KnownBits Bits = computeKnownBits(&I, I.getDataLayout());
  if (Bits.getMaxValue().isZero() || Bits.getMaxValue().uge(MostValues))
    return std::nullopt;
  const unsigned Zeros = Bits.countMinTrailingZeros();
  return counting(
      {&I, 0, 0, 0, (Bits.getMaxValue().getZExtValue() >> Zeros) + 1},
      {int64_t{1} << Zeros});
}

} // namespace

const IndexForm::Term *IndexForm::termOf(const Counter &Wanted) const {
  const auto *Found =
      find_if(Terms, [&](const Term &Each) { return Each.Counts == Wanted; });
  return Found == Terms.end() ? nullptr : Found;
}

bool IndexForm::hasSameValue(const IndexForm &Other) const {
  return Terms.size() == Other.Terms.size() &&
         all_of(Terms,
                [&](const Term &Each) {
                  const Term *Same = Other.termOf(Each.Counts);
                  return Same && Same->Stride == Each.Stride;
                }) &&
         std::is_permutation(Offset.begin(), Offset.end(), Other.Offset.begin(),
                             Other.Offset.end());
}

bool IndexForm::add(const IndexForm &Other) {
  for (const Term &Each : Other.Terms) {
    const Term *Same = termOf(Each.Counts);
    if (!Same) {
      Terms.push_back(Each);
      continue;
    }
    Product &Stride = Terms[Same - Terms.begin()].Stride;
    if (Stride.Symbols != Each.Stride.Symbols ||
        AddOverflow(Stride.Factor, Each.Stride.Factor, Stride.Factor))
      return false;
  }
  for (const Product &Each : Other.Offset)
    Offset.add(Each);
  ExactBits = std::min(ExactBits, Other.ExactBits);
  for (Value *Each : Other.Assumes)
    if (!is_contained(Assumes, Each))
      Assumes.push_back(Each);
  return true;
}

void IndexForm::scale(const Product &By) {
  for (Term &Each : Terms)
    Each.Stride = Each.Stride * By;
  for (Product &Each : Offset)
    Each = Each * By;
  ExactBits =
      std::min(ExactBits + countr_zero(static_cast<uint64_t>(By.Factor)),
               IndexForm().ExactBits);
}

std::optional<IndexForm> IndexForms::of(Value *V) {
  constexpr unsigned MostDepth = 48;
  // A cycle finds no form.
  if (const auto [Place, IsNew] = Known.try_emplace(V);
      !IsNew || Depth > MostDepth)
    return Place->second;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const std::optional<IndexForm> Found = find(V);
  return Known[V] = Found;
}

std::optional<IndexForm> IndexForms::find(Value *V) {
  if (auto *Phi = dyn_cast<PHINode>(V))
    if (std::optional<IndexForm> Form = ofPhi(*Phi))
      return Form;
  if (V->getType()->isPointerTy())
    return ofPointer(V);
  if (!V->getType()->isIntegerTy(IntBits) && !V->getType()->isIntegerTy(64))
    return std::nullopt;
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return uniformForm({Number->getSExtValue()});
  if (const auto Id = idReadBy(V); Id && *Id < Symbols.varyingIds())
    return counting({nullptr, *Id, 0, Counter::IdBits});
  if (std::optional<IndexForm> Form = ofBits(V))
    return Form;
  if (std::optional<IndexForm> Form = ofArithmetic(V))
    return Form;
  if (Symbols.includes(V))
    return uniformForm(Symbols.symbolFor(V));
  auto *I = dyn_cast<Instruction>(V);
  return I ? ofSmallValue(*I) : std::nullopt;
}

std::optional<IndexForm> IndexForms::ofPointer(Value *Pointer) {
  if (isa<AddrSpaceCastOperator, FreezeInst>(Pointer))
    return of(cast<User>(Pointer)->getOperand(0));
  auto *Step = dyn_cast<GEPOperator>(Pointer);
  if (!Step) {
    match(Pointer, m_IntToPtr(m_Value(Pointer)));
    return isa<GlobalVariable>(Pointer) || kernelArgumentIn(Pointer)
               ? std::optional(IndexForm())
               : std::nullopt;
  }
  const DataLayout &Layout = Dominators.getRoot()->getDataLayout();
  const unsigned Bits = Layout.getIndexTypeSizeInBits(Step->getType());
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Constant(Bits, 0);
  std::optional<IndexForm> Form = of(Step->getPointerOperand());
  if (!Form || !Step->collectOffset(Layout, Bits, Indices, Constant))
    return std::nullopt;
  Form->Offset.add({Constant.getSExtValue()});
  for (const auto &[Index, Stride] : Indices) {
    std::optional<IndexForm> Part =
        Index->getType()->isIntegerTy(IntBits) ? widened(Index) : of(Index);
    if (!Part || Stride.isZero())
      return std::nullopt;
    Part->scale({Stride.getSExtValue()});
    if (!Form->add(*Part))
      return std::nullopt;
  }
  return Form;
}

std::optional<IndexForm> IndexForms::widened(Value *Narrow) {
  std::optional<IndexForm> Form = of(Narrow);
  // A special register is never negative.
  if (Form && !(isa<CallInst>(Narrow) && cast<CallInst>(Narrow)->arg_empty()))
    Form->ExactBits = std::min(Form->ExactBits, IntBits);
  return Form;
}

std::optional<IndexForm> IndexForms::sumOf(Value *First, Value *Second,
                                           int64_t SecondFactor) {
  std::optional<IndexForm> Form = of(First), Other = of(Second);
  if (!Form || !Other)
    return std::nullopt;
  Other->scale({SecondFactor});
  return Form->add(*Other) ? Form : std::nullopt;
}

std::optional<IndexForm> IndexForms::productOf(Value *Index, Value *By) {
  std::optional<IndexForm> Form = of(Index);
  const std::optional<IndexForm> Factor = of(By);
  if (!Form || !Factor || !Symbols.includes(By))
    return std::nullopt;
  const bool IsOneProduct = Factor->Offset.size() == 1;
  if (IsOneProduct)
    Form->ExactBits = std::min(Form->ExactBits, Factor->ExactBits);
  Form->scale(IsOneProduct ? Factor->Offset.front() : Symbols.symbolFor(By));
  return Form;
}

std::optional<IndexForm> IndexForms::ofArithmetic(Value *V) {
  Value *A = nullptr, *B = nullptr;
  uint64_t Shift = 0;
  if (match(V, m_Trunc(m_Value(A))) || match(V, m_Freeze(m_Value(A))))
    return of(A);
  if (match(V, m_ZExtOrSExt(m_Value(A))) ||
      (V->getType()->isIntegerTy(64) &&
       match(V, m_And(m_Value(A), m_SpecificInt(UINT32_MAX)))))
    return widened(A);
  if (match(V, m_AddLike(m_Value(A), m_Value(B))))
    return sumOf(A, B, 1);
  if (match(V, m_Sub(m_Value(A), m_Value(B))))
    return sumOf(A, B, -1);
  if (match(V, m_Mul(m_Value(A), m_Value(B))))
    return Symbols.includes(B) && !isa<Constant>(A) ? productOf(A, B)
                                                    : productOf(B, A);
  std::optional<IndexForm> Form;
  // The optimiser's way to widen the lower half of a value, and scale it.
  if (match(V, m_AShr(m_Shl(m_Value(A), m_SpecificInt(IntBits)),
                      m_ConstantInt(Shift))) &&
      Shift <= IntBits) {
    Form = widened(A);
    Shift = IntBits - Shift;
  } else if (match(V, m_Shl(m_Value(A), m_ConstantInt(Shift))) &&
             Shift < IntBits) {
    Form = of(A);
  }
  if (Form)
    Form->scale({int64_t{1} << Shift});
  return Form;
}

/// The optimiser may compute one value in each of two branches.
std::optional<IndexForm> IndexForms::ofChoice(PHINode &Phi) {
  std::optional<IndexForm> Form;
  for (Value *Each : Phi.incoming_values()) {
    const std::optional<IndexForm> Next = of(Each);
    if (!Next || (Form && (!Form->hasSameValue(*Next) ||
                           Form->Assumes != Next->Assumes)))
      return std::nullopt;
    if (!Form || Next->ExactBits < Form->ExactBits)
      Form = Next;
  }
  return Form;
}

std::optional<IndexForm> IndexForms::ofPhi(PHINode &Phi) {
  const Loop *L = Loops.getLoopFor(Phi.getParent());
  BasicBlock *Entry = nullptr, *Latch = nullptr;
  if (!L || L->getHeader() != Phi.getParent())
    return ofChoice(Phi);
  if (!L->getIncomingAndBackEdge(Entry, Latch))
    return std::nullopt;
  std::optional<IndexForm> Form = of(Phi.getIncomingValueForBlock(Entry));
  if (!Form)
    return std::nullopt;

  // With the phi as a counter, its next value must be that plus a stride. The
  // forms that are found on the way hold only for this purpose.
  IndexForms OfRound(Symbols, Dominators, Loops);
  OfRound.Depth = Depth;
  for (PHINode &Each : L->getHeader()->phis())
    OfRound.Known[&Each] = std::nullopt;
  const Counter Self = {&Phi};
  OfRound.Known[&Phi] = counting(Self);
  Value *Next = Phi.getIncomingValueForBlock(Latch), *Step = nullptr;
  const std::optional<IndexForm> After = OfRound.of(Next);
  if (!After || After->Terms.size() != 1 || !After->termOf(Self) ||
      !(After->Terms.front().Stride == Product()))
    return std::nullopt;
  IndexForm Rounds = counting({L->getHeader()});
  if (After->Offset.size() == 1)
    Rounds.scale(After->Offset.front());
  else if (match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step))) &&
           Symbols.includes(Step))
    Rounds.scale(Symbols.symbolFor(Step));
  else
    return std::nullopt;
  Rounds.ExactBits = After->ExactBits;
  return Form->add(Rounds) ? Form : std::nullopt;
}

} // namespace cudasan
