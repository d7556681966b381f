// Announces each subscript in device code to the sanitizer's pass.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "cudasan/ABI/Core.h"
#include "cudasan/ABI/Fortran.h"
#include "flang/Optimizer/Dialect/FIROpsSupport.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

#include <deque>

using namespace mlir;

namespace cudasan::fortran {
namespace {

/// The array as the source names it, as in `grid%cells`. Sections and the
/// compiler's temporaries have no name, nor subscripts that the source wrote.
std::string nameOf(Value Array) {
  Operation *From = Array.getDefiningOp();
  if (auto Variable = dyn_cast_or_null<fir::DeclareOp>(From)) {
    const std::string Name = sourceName(Variable.getUniqName());
    return Name.empty() || StringRef(Name).contains('.') ? "" : Name;
  }
  if (auto Member = dyn_cast_or_null<fir::CoordinateOp>(From)) {
    auto Record = dyn_cast<fir::RecordType>(
        fir::unwrapPassByRefType(Member.getRef().getType()));
    const std::string Whole = nameOf(Member.getRef());
    if (!Record || !Member.getFieldIndices() || Whole.empty())
      return "";
    return Whole + "%" +
           Record.getTypeList()[Member.getFieldIndices()->front()].first;
  }
  if (auto Box = dyn_cast_or_null<fir::EmboxOp>(From); Box && Box.getSlice())
    return "";
  if (auto Box = dyn_cast_or_null<fir::ReboxOp>(From); Box && Box.getSlice())
    return "";
  return isa_and_nonnull<fir::EmboxOp, fir::ReboxOp, fir::LoadOp,
                         fir::ConvertOp, fir::BoxAddrOp, fir::ArrayCoorOp>(From)
             ? nameOf(From->getOperand(0))
             : "";
}

/// Old code declares a dummy argument as `a(1)` or `a(n, 1)` to mean `a(*)`.
bool hasAssumedSize(Value Array) {
  while (isa_and_nonnull<fir::EmboxOp, fir::BoxAddrOp, fir::ConvertOp>(
      Array.getDefiningOp()))
    Array = Array.getDefiningOp()->getOperand(0);
  auto Variable = Array.getDefiningOp<fir::DeclareOp>();
  if (!Variable || !Variable.getShape() ||
      isa<fir::ShiftType>(Variable.getShape().getType()))
    return false;
  const Value Last = Variable.getShape().getDefiningOp()->getOperands().back();
  return Last.getDefiningOp<fir::AssumedSizeExtentOp>() ||
         (Variable.getDummyScope() && fir::getIntIfConstant(Last) == 1);
}

struct Bounds {
  Value Lower, Upper;
};

/// An array, as one operation subscripts it.
class Subscripted {
public:
  Subscripted(Operation *By, Value Array, Value Shape)
      : Emit(By), Array(Array), Shape(Shape), Name(nameOf(Array)) {
    Emit.setInsertionPointAfter(By);
  }

  bool hasName() const { return !Name.empty(); }

  /// Under recovery, the access goes through the checks' result.
  void checkElement(fir::ArrayCoorOp Element) {
    auto Uses = llvm::to_vector(llvm::make_pointer_range(Element->getUses()));
    Value Checked = Element;
    for (const auto [Dimension, Index] : llvm::enumerate(Element.getIndices()))
      Checked = check(Checked, Dimension, wide(Index), boundsOf(Dimension));
    Checked = Emit.convert(Element.getType(), Checked);
    for (OpOperand *Use : Uses)
      Use->set(Checked);
  }

  /// Its first and last element have to exist, unless it is empty.
  void checkSection(Value Section, fir::SliceOp Slice) {
    SmallVector<SmallVector<Value, 2>> Ends;
    Value IsEmpty = Emit.createBool(Emit.At, false);
    const ValueRange Triples = Slice.getTriples();
    for (size_t At = 0; At < Triples.size(); At += 3) {
      Ends.push_back({wide(Triples[At])});
      if (Triples[At + 1].getDefiningOp<fir::UndefOp>())
        continue;
      const Value Step = wide(Triples[At + 2]), First = Ends.back().front();
      const Value Count = Emit.genExtentFromTriplet(
          Emit.At, First, wide(Triples[At + 1]), Step, Emit.getI64Type());
      IsEmpty = Emit.make<arith::OrIOp>(
          IsEmpty,
          Emit.make<arith::CmpIOp>(arith::CmpIPredicate::eq, Count, number(0)));
      Ends.back().push_back(Emit.make<arith::AddIOp>(
          First, Emit.make<arith::MulIOp>(
                     Emit.make<arith::SubIOp>(Count, number(1)), Step)));
    }
    const auto UnlessEmpty = [&](Value V) -> Value {
      return Emit.make<arith::SelectOp>(IsEmpty, number(0), V);
    };
    const Value Address = Emit.make<fir::BoxAddrOp>(Section);
    for (const auto [Dimension, Indices] : llvm::enumerate(Ends)) {
      const Bounds Valid = boundsOf(Dimension);
      for (const Value Index : Indices)
        check(Address, Dimension, UnlessEmpty(Index),
              {UnlessEmpty(Valid.Lower), UnlessEmpty(Valid.Upper)});
    }
  }

private:
  Value wide(Value V) { return Emit.convert(Emit.getI64Type(), V); }
  Value number(int64_t V) {
    return Emit.createIntegerConstant(Emit.At, Emit.getI64Type(), V);
  }
  fir::SequenceType type() const {
    return cast<fir::SequenceType>(
        fir::dyn_cast_ptrOrBoxEleTy(Array.getType()));
  }

  Bounds boundsOf(size_t Dimension) {
    Operation *Given = Shape ? Shape.getDefiningOp() : nullptr;
    Value Lower = number(1), Extent;
    if (isa_and_nonnull<fir::ShiftOp>(Given)) {
      Lower = wide(Given->getOperand(Dimension));
    } else if (isa_and_nonnull<fir::ShapeShiftOp>(Given)) {
      Lower = wide(Given->getOperand(2 * Dimension));
      Extent = Given->getOperand(2 * Dimension + 1);
    } else if (Given) {
      Extent = Given->getOperand(Dimension);
    }
    if (Dimension + 1 == type().getDimension() && hasAssumedSize(Array))
      return {Lower, number(abi::fortran::NoUpperBound)};
    if (!Extent)
      Extent = Emit.make<fir::BoxDimsOp>(Array, Emit.index(int64_t(Dimension)))
                   .getExtent();
    return {Lower,
            Emit.make<arith::AddIOp>(
                Emit.make<arith::AddIOp>(Lower, wide(Extent)), number(-1))};
  }

  Value check(Value Element, size_t Dimension, Value Index, Bounds Valid) {
    const Type Of = type().getEleTy();
    const auto Size =
        fir::hasDynamicSize(Of)
            ? std::nullopt
            : fir::getTypeSizeAndAlignment(
                  Emit.At, Of, DataLayout(Emit.getModule()), Emit.getKindMap());
    const Value Text = Emit.make<arith::OrIOp>(wide(Emit.text(Name)),
                                               number(abi::NameOnDevice));
    return Emit.call("__cudasan_check_subscript",
                     {Element, number(Size ? int64_t(Size->first) : 1), Text,
                      Emit.i32(int64_t(Dimension) + 1), Index, Valid.Lower,
                      Valid.Upper},
                     Emit.pointerType());
  }

  Emitter Emit;
  Value Array, Shape;
  std::string Name;
};

/// \p Index as a \p Wide, with its constant terms added after the conversion.
Value widen(Emitter &Emit, Value Index, Type Wide) {
  Operation *From = Index.getDefiningOp();
  if (auto Conversion = dyn_cast_or_null<fir::ConvertOp>(From);
      Conversion && Conversion.getValue().getType().isSignlessInteger(32) &&
      Index.getType() == Wide)
    return widen(Emit, Conversion.getValue(), Wide);
  // The front end leaves out the promise of no overflow under -fwrapv.
  if (Index.getType() == Wide ||
      !isa_and_nonnull<arith::AddIOp, arith::SubIOp>(From) ||
      !cast<arith::ArithIntegerOverflowFlagsInterface>(From)
           .hasNoSignedWrap() ||
      llvm::none_of(From->getOperands(), fir::getIntIfConstant))
    return Emit.convert(Wide, Index);
  const Value Left = widen(Emit, From->getOperand(0), Wide),
              Right = widen(Emit, From->getOperand(1), Wide);
  if (isa<arith::AddIOp>(From))
    return Emit.make<arith::AddIOp>(Left, Right);
  return Emit.make<arith::SubIOp>(Left, Right);
}

} // namespace

LogicalResult widenSubscripts(ModuleOp Module) {
  for (fir::ArrayCoorOp Element : allOf<fir::ArrayCoorOp>(Module)) {
    Emitter Emit(Element);
    for (OpOperand &Index : Element.getIndicesMutable())
      if (Index.get().getType().isSignlessInteger(64))
        Index.set(widen(Emit, Index.get(), Emit.getI64Type()));
  }
  return success();
}

LogicalResult markSubscripts(ModuleOp Module) {
  // Names are traced through operations whose results the checks replace.
  std::deque<std::pair<Operation *, Subscripted>> Found;
  Module.walk([&](Operation *Op) {
    const auto Add = [&](Value Array, Value Shape) {
      if (Op->getParentOfType<func::FuncOp>())
        Found.emplace_back(std::piecewise_construct, std::tuple(Op),
                           std::tuple(Op, Array, Shape));
    };
    if (auto Element = dyn_cast<fir::ArrayCoorOp>(Op);
        Element && !Element.getSlice())
      Add(Element.getMemref(), Element.getShape());
    else if (auto Box = dyn_cast<fir::EmboxOp>(Op); Box && Box.getSlice())
      Add(Box.getMemref(), Box.getShape());
    else if (auto Box = dyn_cast<fir::ReboxOp>(Op); Box && Box.getSlice())
      Add(Box.getBox(), Box.getShape());
  });
  for (auto &[Op, Array] : Found) {
    if (!Array.hasName())
      continue;
    if (auto Element = dyn_cast<fir::ArrayCoorOp>(Op)) {
      Array.checkElement(Element);
      continue;
    }
    for (const Value Operand : Op->getOperands())
      if (auto Slice = Operand.getDefiningOp<fir::SliceOp>())
        Array.checkSection(Op->getResult(0), Slice);
  }
  return success();
}

} // namespace cudasan::fortran
