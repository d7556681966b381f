// The scalars that a `!$cuf kernel do` loop sums, or otherwise reduces.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

using MaybeKind = std::optional<ReductionKind>;

/// flang spells max(a, b) as `a > b ? a : b`.
MaybeKind extremeOf(arith::SelectOp Choice) {
  Operation *Test = Choice.getCondition().getDefiningOp();
  if (!isa_and_nonnull<arith::CmpFOp, arith::CmpIOp>(Test) ||
      !llvm::equal(Test->getOperands(), Choice->getOperands().drop_front()))
    return std::nullopt;
  const StringRef Predicate =
      isa<arith::CmpFOp>(Test)
          ? stringifyEnum(cast<arith::CmpFOp>(Test).getPredicate())
          : stringifyEnum(cast<arith::CmpIOp>(Test).getPredicate());
  if (Predicate.ends_with("gt"))
    return ReductionKind::MAX;
  return Predicate.ends_with("lt") ? MaybeKind(ReductionKind::MIN)
                                   : std::nullopt;
}

MaybeKind kindOf(OpOperand &Use) {
  return TypeSwitch<Operation *, MaybeKind>(Use.getOwner())
      .Case<arith::AddFOp, arith::AddIOp, fir::AddcOp>(
          [](auto) { return ReductionKind::Add; })
      .Case<arith::SubFOp, arith::SubIOp, fir::SubcOp>([&](auto) {
        return Use.getOperandNumber() ? MaybeKind() : ReductionKind::Add;
      })
      .Case<arith::MulFOp, arith::MulIOp, fir::MulcOp>(
          [](auto) { return ReductionKind::Multiply; })
      .Case([](arith::AndIOp) { return ReductionKind::IAND; })
      .Case([](arith::OrIOp) { return ReductionKind::IOR; })
      .Case([](arith::XOrIOp) { return ReductionKind::IEOR; })
      .Case(extremeOf)
      .Default(std::nullopt);
}

/// The one kind of operation by which \p Loaded comes back to \p Variable.
MaybeKind followToAssignment(Value Loaded, Value Variable) {
  MaybeKind Kind;
  for (Value Now = Loaded;;) {
    auto Uses = llvm::to_vector(llvm::make_pointer_range(Now.getUses()));
    if (Uses.size() == 2)
      llvm::erase_if(Uses, [](OpOperand *Use) {
        return isa<arith::CmpFOp, arith::CmpIOp>(Use->getOwner());
      });
    if (Uses.size() != 1)
      return std::nullopt;
    Operation *By = Uses.front()->getOwner();
    if (!Now.hasOneUse() && !isa<arith::SelectOp>(By))
      return std::nullopt;
    if (auto Assignment = dyn_cast<hlfir::AssignOp>(By))
      return Assignment.getLhs() == Variable ? Kind : std::nullopt;
    if (!isa<fir::ConvertOp, hlfir::NoReassocOp>(By)) {
      const MaybeKind Step = kindOf(*Uses.front());
      if (!Step || Kind.value_or(*Step) != Step)
        return std::nullopt;
      Kind = Step;
    }
    Now = By->getResult(0);
  }
}

Value emitExtreme(Emitter &Emit, bool IsMax, Value Left, Value Right) {
  if (isa<FloatType>(Left.getType()))
    return IsMax ? Value(Emit.make<arith::MaxNumFOp>(Left, Right))
                 : Emit.make<arith::MinNumFOp>(Left, Right);
  return IsMax ? Value(Emit.make<arith::MaxSIOp>(Left, Right))
               : Emit.make<arith::MinSIOp>(Left, Right);
}

template <class OfIntegers, class OfReals, class OfComplex>
Value emitArithmetic(Emitter &Emit, Value Left, Value Right) {
  if (fir::isa_complex(Left.getType()))
    return Emit.make<OfComplex>(Left, Right);
  return isa<FloatType>(Left.getType()) ? Value(Emit.make<OfReals>(Left, Right))
                                        : Emit.make<OfIntegers>(Left, Right);
}

} // namespace

MaybeKind reductionOf(hlfir::DeclareOp Variable, cuf::KernelOp Loop) {
  for (const auto [Index, Named] : llvm::enumerate(Loop.getReduceOperands()))
    if (Named.getDefiningOp() == Variable)
      return cast<fir::ReduceAttr>(Loop.getReduceAttrsAttr()[Index])
          .getReduceOperation();
  MaybeKind Kind;
  int Unmatched = 0;
  for (Operation *By : Variable->getUsers()) {
    if (!Loop->isProperAncestor(By))
      continue;
    if (auto Assignment = dyn_cast<hlfir::AssignOp>(By);
        Assignment && Assignment.getLhs() == Variable.getBase()) {
      ++Unmatched;
      continue;
    }
    const MaybeKind Own =
        isa<fir::LoadOp>(By)
            ? followToAssignment(By->getResult(0), Variable.getBase())
            : std::nullopt;
    if (!Own || Kind.value_or(*Own) != Own)
      return std::nullopt;
    Kind = Own;
    --Unmatched;
  }
  return Unmatched ? std::nullopt : Kind;
}

Value emitIdentity(Emitter &Emit, ReductionKind Kind, Type Of) {
  const bool IsMax = Kind == ReductionKind::MAX;
  switch (Kind) {
  case ReductionKind::Multiply:
    return fir::factory::createOneValue(Emit, Emit.At, Of);
  case ReductionKind::AND:
  case ReductionKind::IAND:
  case ReductionKind::EQV:
    return Emit.convert(Of, Emit.i32(-1));
  case ReductionKind::MAX:
  case ReductionKind::MIN:
    if (auto Real = dyn_cast<FloatType>(Of))
      return Emit.createRealConstant(
          Emit.At, Of, APFloat::getInf(Real.getFloatSemantics(), IsMax));
    return Emit.make<arith::ConstantOp>(Emit.getIntegerAttr(
        Of, IsMax ? APInt::getSignedMinValue(Of.getIntOrFloatBitWidth())
                  : APInt::getSignedMaxValue(Of.getIntOrFloatBitWidth())));
  default:
    return fir::factory::createZeroValue(Emit, Emit.At, Of);
  }
}

Value emitCombination(Emitter &Emit, ReductionKind Kind, Value Left,
                      Value Right) {
  const Type Of = Left.getType();
  if (isa<fir::LogicalType>(Of))
    return Emit.convert(
        Of, emitCombination(Emit, Kind, Emit.convert(Emit.getI1Type(), Left),
                            Emit.convert(Emit.getI1Type(), Right)));
  switch (Kind) {
  case ReductionKind::Add:
    return emitArithmetic<arith::AddIOp, arith::AddFOp, fir::AddcOp>(Emit, Left,
                                                                     Right);
  case ReductionKind::Multiply:
    return emitArithmetic<arith::MulIOp, arith::MulFOp, fir::MulcOp>(Emit, Left,
                                                                     Right);
  case ReductionKind::MAX:
  case ReductionKind::MIN:
    return emitExtreme(Emit, Kind == ReductionKind::MAX, Left, Right);
  case ReductionKind::AND:
  case ReductionKind::IAND:
    return Emit.make<arith::AndIOp>(Left, Right);
  case ReductionKind::OR:
  case ReductionKind::IOR:
    return Emit.make<arith::OrIOp>(Left, Right);
  case ReductionKind::EQV:
    return Emit.make<arith::CmpIOp>(arith::CmpIPredicate::eq, Left, Right);
  default:
    return Emit.make<arith::XOrIOp>(Left, Right);
  }
}

} // namespace cudasan::fortran
