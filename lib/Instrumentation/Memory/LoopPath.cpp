// Works out, ahead of a loop, where an address or an index goes in that loop.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LoopPath.h"

#include "Analysis/InductiveRange.h"
#include "Analysis/LinearForm.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {

/// A multiprocessor's shared memory. A wider range is no ring buffer's, and
/// only says how many bits a value has.
constexpr uint64_t MostSpread = 228 << 10;

void LoopCondition::add(IRBuilderBase &Builder, const LoopCondition &Other) {
  HoldsAtFirst = Builder.CreateAnd(Other.HoldsAtFirst, HoldsAtFirst);
  append_range(Rooms, Other.Rooms);
}

LoopCondition LoopPathEmitter::emitStaysWithin(const LoopPath &Path,
                                               Value *Lowest, Value *Highest) {
  Value *Last = Builder.CreateSub(Highest, Builder.getInt64(Path.Spread));
  Value *IsFromLowest = Builder.CreateICmpSGE(Path.Start, Lowest);
  LoopCondition Within = {
      Builder.CreateAnd(IsFromLowest, Builder.CreateICmpSLE(Path.Start, Last))};
  if (!Path.Step->isZero())
    Within.Rooms.push_back({Path.Step, Builder.CreateSub(Path.Start, Lowest),
                            Builder.CreateSub(Last, Path.Start)});
  Within.add(Builder, Path.Valid);
  return Within;
}

LoopPath LoopPathEmitter::fixedAt(Value *Start, uint64_t Spread) const {
  return {Start,
          Evolution.getZero(Builder.getInt64Ty()),
          Spread,
          {Builder.getTrue()}};
}

Value *LoopPathEmitter::emitInvariant(Value *V) {
  Value *&Known = Invariants[V];
  if (bool Changed = false;
      Known || !L.makeLoopInvariant(V, Changed, &*Builder.GetInsertPoint(),
                                    nullptr, &Evolution))
    return Known;
  Known = V->getType()->isPointerTy()
              ? Builder.CreatePtrToInt(V, Builder.getInt64Ty())
              : Builder.CreateZExt(V, Builder.getInt64Ty());
  // The loop might never use a value that is poison.
  if (!isGuaranteedNotToBeUndefOrPoison(Known))
    Known = Builder.CreateFreeze(Known);
  return Known;
}

Value *LoopPathEmitter::emitStep(const SCEV *Step) {
  return emitInvariant(
      Expander.expandCodeFor(Step, nullptr, Builder.GetInsertPoint()));
}

Value *LoopPathEmitter::emitLimitOf(Value *V) {
  if (Value *Fixed = emitInvariant(V))
    return Fixed;
  Value *X = nullptr, *Y = nullptr;
  if (match(V, m_ZExt(m_Value(X))))
    return emitLimitOf(X);
  // The size of an access that has a predicate.
  if (match(V, m_LogicalAnd(m_Value(X), m_Value(Y))))
    for (Value *Each : {X, Y})
      if (Value *Fixed = emitInvariant(Each))
        return Fixed;
  if (match(V, m_c_Select(m_Value(X), m_Zero())))
    return emitLimitOf(X);
  const APInt Most =
      inductiveRangeOf(V, L.getHeader()->getDataLayout()).getUnsignedMax();
  return Most.ult(MostSpread) ? Builder.getInt64(Most.getZExtValue()) : nullptr;
}

std::optional<LoopPath> LoopPathEmitter::emitPathOf(Value *V) {
  if (const auto Known = Paths.find(V); Known != Paths.end())
    return Known->second;
  std::optional<LoopPath> Path;
  if (Evolution.getTypeSizeInBits(V->getType()) > 64)
    return Path;
  if (Value *Fixed = emitInvariant(V))
    Path = fixedAt(Fixed);
  else
    Path = emitSum(V);
  if (!Path && V->getType()->isIntegerTy()) {
    const ConstantRange Range =
        inductiveRangeOf(V, L.getHeader()->getDataLayout());
    if (!Range.isEmptySet() && !Range.isFullSet() &&
        !Range.isSizeLargerThan(MostSpread))
      Path = fixedAt(Builder.getInt64(Range.getLower().getSExtValue()),
                     (Range.getUpper() - Range.getLower() - 1).getZExtValue());
  }
  return Paths[V] = Path;
}

std::optional<LoopPath> LoopPathEmitter::emitSum(Value *V) {
  using Extension = LinearForm::Extension;
  const LinearForm Form = LinearForm::ofOffset(V, Builder.getInt64(0),
                                               L.getHeader()->getDataLayout());
  LoopPath Sum = fixedAt(Builder.getInt64(Form.Constant));
  for (const auto &[Leaf, Widening, Scale] : Form.Terms) {
    if (Leaf == V)
      return emitLeaf(V);
    const std::optional<LoopPath> Term = emitScaled(
        Widening == Extension::None
            ? emitPathOf(Leaf)
            : emitExtended(Leaf, Leaf->getType()->getIntegerBitWidth(),
                           Widening == Extension::Signed),
        Scale);
    if (!Term || Sum.Spread + Term->Spread >= MostSpread)
      return std::nullopt;
    Sum.Start = Builder.CreateAdd(Term->Start, Sum.Start);
    Sum.Step = Evolution.getAddExpr(Term->Step, Sum.Step);
    Sum.Spread += Term->Spread;
    Sum.Valid.add(Builder, Term->Valid);
  }
  return Sum;
}

std::optional<LoopPath> LoopPathEmitter::emitLeaf(Value *V) {
  if (auto *Phi = dyn_cast<PHINode>(V))
    return emitInduction(*Phi);
  if (auto *Cast = dyn_cast<AddrSpaceCastInst>(V))
    return emitCast(*Cast);
  Value *X = nullptr;
  const APInt *Constant = nullptr;
  if (match(V, m_Trunc(m_Value(X))) || match(V, m_PtrToInt(m_Value(X))))
    return emitPathOf(X);
  if (Value *Y = nullptr; match(V, m_Mul(m_Value(X), m_Value(Y))))
    return L.isLoopInvariant(X) ? emitProduct(Y, X) : emitProduct(X, Y);
  // The descriptor of a wgmma is made with shifts and masks.
  if (match(V, m_LShr(m_Value(X), m_APInt(Constant))) &&
      Constant->ult(Constant->getBitWidth()))
    return emitField(X, Constant->getZExtValue(), Constant->getBitWidth());
  if (match(V, m_And(m_Value(X), m_APInt(Constant))))
    return emitMasked(X, *Constant);
  return std::nullopt;
}

std::optional<LoopPath> LoopPathEmitter::emitInduction(PHINode &Phi) {
  auto *Stride = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(&Phi));
  if (Phi.getParent() != L.getHeader() || !Stride || Stride->getLoop() != &L ||
      !Stride->isAffine() ||
      !Expander.isSafeToExpandAt(Stride->getStepRecurrence(Evolution),
                                 &*Builder.GetInsertPoint()))
    return std::nullopt;
  LoopPath Path = fixedAt(
      emitInvariant(Phi.getIncomingValueForBlock(Builder.GetInsertBlock())));
  Path.Step = Evolution.getNoopOrSignExtend(
      Stride->getStepRecurrence(Evolution), Builder.getInt64Ty());
  return Path;
}

/// A cast to shared memory subtracts a constant, and may keep only 32 bits.
std::optional<LoopPath> LoopPathEmitter::emitCast(AddrSpaceCastInst &Cast) {
  std::optional<LoopPath> Path = emitPathOf(Cast.getPointerOperand());
  if (!Path || Cast.getDestAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
    return std::nullopt;
  Path->Start = Builder.CreatePtrToInt(
      Builder.CreateAddrSpaceCast(
          Builder.CreateIntToPtr(Path->Start, Cast.getSrcTy()),
          Cast.getDestTy()),
      Builder.getInt64Ty());
  Path->Valid =
      emitStaysWithin(*Path, Builder.getInt64(0), Builder.getInt64(INT32_MAX));
  return Path;
}

/// As in `row * pitch`.
std::optional<LoopPath> LoopPathEmitter::emitProduct(Value *V, Value *Factor) {
  Value *Fixed = emitInvariant(Factor);
  std::optional<LoopPath> Path = emitPathOf(V);
  if (!Fixed || !Path || Path->Spread)
    return std::nullopt;
  // A negative factor gives a step down.
  Fixed = Builder.CreateSExt(Builder.CreateTrunc(Fixed, Factor->getType()),
                             Builder.getInt64Ty());
  Path->Start = Builder.CreateMul(Path->Start, Fixed);
  Path->Step = Evolution.getMulExpr(Path->Step, Evolution.getSCEV(Fixed));
  return Path;
}

std::optional<LoopPath> LoopPathEmitter::emitMasked(Value *V,
                                                    const APInt &Mask) {
  std::optional<LoopPath> Path = emitPathOf(V);
  unsigned Low = 0, Length = 0;
  if (!Path || !Mask.isShiftedMask(Low, Length))
    return std::nullopt;
  // As in `i & 3`, a value that fills its field is meant to wrap round.
  if (Path->Step->isZero()) {
    Path = emitScaled(emitField(V, Low, Low + Length), uint64_t{1} << Low);
    return Path && Mask.ugt(Path->Spread) ? Path : std::nullopt;
  }
  // An address keeps its alignment if the step leaves those bits alone.
  Value *KeepsBits = Builder.CreateIsNull(
      Builder.CreateAnd(emitStep(Path->Step), Mask.getZExtValue()));
  if (Low || Path->Spread || match(KeepsBits, m_Zero()))
    return std::nullopt;
  LoopPath Bits = fixedAt(Builder.CreateAnd(Path->Start, Mask.getZExtValue()));
  Bits.Valid = {KeepsBits};
  Bits.Valid.add(Builder, Path->Valid);
  return Bits;
}

/// The bits of \p V from \p Low to before \p High.
std::optional<LoopPath> LoopPathEmitter::emitField(Value *V, unsigned Low,
                                                   unsigned High) {
  std::optional<LoopPath> Path = emitExtended(V, High, /*IsSigned=*/false);
  if (!Path || !Path->Step->isZero())
    return std::nullopt;
  Path->Start = Builder.CreateLShr(Path->Start, Low);
  Path->Spread = divideCeil(Path->Spread, uint64_t{1} << Low);
  return Path;
}

/// The lowest \p Bits bits of \p V, extended to 64.
std::optional<LoopPath> LoopPathEmitter::emitExtended(Value *V, unsigned Bits,
                                                      bool IsSigned) {
  std::optional<LoopPath> Path = emitPathOf(V);
  const uint64_t Highest = maxUIntN(std::min(Bits - IsSigned, 63U));
  if (!Path || Path->Spread > Highest)
    return std::nullopt;
  Path->Start = Builder.CreateIntCast(
      Builder.CreateTrunc(Path->Start, Builder.getIntNTy(Bits)),
      Builder.getInt64Ty(), IsSigned);
  Path->Valid =
      emitStaysWithin(*Path, Builder.getInt64(IsSigned ? ~Highest : 0),
                      Builder.getInt64(Highest));
  return Path;
}

std::optional<LoopPath>
LoopPathEmitter::emitScaled(std::optional<LoopPath> Path, uint64_t Scale) {
  if (!Path)
    return Path;
  const bool IsNegative = static_cast<int64_t>(Scale) < 0;
  const uint64_t Spread =
      SaturatingMultiply(Path->Spread, IsNegative ? -Scale : Scale);
  if (Spread >= MostSpread)
    return std::nullopt;
  return LoopPath{
      Builder.CreateSub(Builder.CreateMul(Path->Start, Builder.getInt64(Scale)),
                        Builder.getInt64(IsNegative ? Spread : 0)),
      Evolution.getMulExpr(Path->Step,
                           Evolution.getConstant(Builder.getInt64Ty(), Scale)),
      Spread, Path->Valid};
}

} // namespace cudasan
