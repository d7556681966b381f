// Makes a variable in shared memory of each `shared` declaration.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "Symbols.h"
#include "flang/Optimizer/Dialect/Support/FIRContext.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

Value addressOfShared(Emitter &Emit, StringRef Name, Type Of) {
  fir::GlobalOp Global = Emit.getNamedGlobal(Name);
  if (!Global) {
    Global = Emit.createGlobal(Emit.At, Of, Name);
    Global->setAttr(SharedMark, Emit.getUnitAttr());
  }
  return Emit.make<fir::AddrOfOp>(Global.resultType(), Global.getSymbol());
}

void replace(Emitter &Emit, cuf::SharedMemoryOp Op, Value Address) {
  Op.replaceAllUsesWith(Emit.convert(Op.getType(), Address));
  Op.erase();
}

bool hasAssumedSize(cuf::SharedMemoryOp Op) {
  return Op.getShape().back().getDefiningOp<fir::AssumedSizeExtentOp>();
}

/// Automatic arrays follow each other in the bytes that the launch gives, and
/// all assumed-size ones start after those. The widest elements come first, so
/// that the sum of the arrays' sizes is enough.
void placeDynamic(MutableArrayRef<cuf::SharedMemoryOp> Arrays) {
  Emitter Emit(Arrays.back()->getNextNode());
  Operation *const Anchor = Emit.index(0).getDefiningOp();
  const DataLayout Layout(Emit.getModule());
  const auto SizeAndAlignment = [&](cuf::SharedMemoryOp Op) {
    return fir::getTypeSizeAndAlignmentOrCrash(
        Op.getLoc(), fir::unwrapSequenceType(Op.getInType()), Layout,
        Emit.getKindMap());
  };
  llvm::sort(Arrays, [&](cuf::SharedMemoryOp A, cuf::SharedMemoryOp B) {
    return std::tuple(hasAssumedSize(A), -SizeAndAlignment(A).second,
                      A.getUniqName()) < std::tuple(hasAssumedSize(B),
                                                    -SizeAndAlignment(B).second,
                                                    B.getUniqName());
  });
  Value Offset = Anchor->getResult(0);
  for (cuf::SharedMemoryOp Op : Arrays) {
    const auto [Size, Alignment] = SizeAndAlignment(Op);
    Offset = Emit.make<arith::AndIOp>(
        Emit.make<arith::AddIOp>(Offset, Emit.index(Alignment - 1)),
        Emit.index(-Alignment));
    const Value Address = Emit.make<fir::CoordinateOp>(
        Emit.getRefType(Emit.getI8Type()),
        addressOfShared(Emit, DynamicSharedName,
                        fir::SequenceType::get({0}, Emit.getI8Type())),
        Offset);
    if (!hasAssumedSize(Op)) {
      Value Bytes = Emit.index(int64_t(llvm::alignTo(Size, Alignment)));
      for (const Value Extent : Op.getShape())
        Bytes = Emit.make<arith::MulIOp>(
            Bytes, Emit.convert(Emit.getIndexType(), Extent));
      // Only the extents that are unknown are operands.
      const auto Extents = cast<fir::SequenceType>(Op.getInType()).getShape();
      if (Op.getShape().size() < Extents.size())
        for (const int64_t Extent : Extents)
          if (Extent >= 0)
            Bytes = Emit.make<arith::MulIOp>(Bytes, Emit.index(Extent));
      Offset = Emit.make<arith::AddIOp>(Offset, Bytes);
    }
    const auto Declarations = llvm::to_vector(Op->getUsers());
    replace(Emit, Op, Address);
    for (Operation *Each : Declarations)
      if (Each->isBeforeInBlock(Anchor))
        Each->moveBefore(Emit.getBlock(), Emit.getInsertionPoint());
  }
}

} // namespace

LogicalResult placeSharedData(ModuleOp Module) {
  for (func::FuncOp F : llvm::to_vector(Module.getOps<func::FuncOp>())) {
    SmallVector<cuf::SharedMemoryOp> Dynamic;
    for (cuf::SharedMemoryOp Op : allOf<cuf::SharedMemoryOp>(F)) {
      Emitter Emit(Op);
      if (Op.getShape().empty())
        replace(Emit, Op,
                addressOfShared(Emit, *Op.getUniqName(), Op.getInType()));
      else if (isKernel(F) || hasAssumedSize(Op))
        Dynamic.push_back(Op);
      else
        return refuse(Emit.At, "an automatic shared array outside a kernel");
    }
    if (!Dynamic.empty())
      placeDynamic(Dynamic);
  }
  return success();
}

} // namespace cudasan::fortran
