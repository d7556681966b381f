// Replaces what in device code would need the host's libraries, or the heap.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "flang/Optimizer/Builder/Complex.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

/// The operation of MLIR's that computes what a function of the C library does.
StringRef complexOperation(StringRef Function) {
  if (Function == "__divsc3" || Function == "__divdc3")
    return "complex.div";
  Function.consume_back("f");
  return StringSwitch<StringRef>(Function)
      .Case("cabs", "complex.abs")
      .Case("ccos", "complex.cos")
      .Case("cexp", "complex.exp")
      .Case("clog", "complex.log")
      .Case("cpow", "complex.pow")
      .Case("csin", "complex.sin")
      .Case("csqrt", "complex.sqrt")
      .Case("ctan", "complex.tan")
      .Case("ctanh", "complex.tanh")
      .Default("");
}

void expandComplexFunction(fir::CallOp Call) {
  if (!Call.getCallee())
    return;
  const StringRef Name = complexOperation(Call.getCallee()->getLeafReference());
  if (Name.empty())
    return;
  Emitter Emit(Call);
  SmallVector<Value> Operands(Call.getOperands());
  if (Name == "complex.div") {
    fir::factory::Complex Parts(Emit, Emit.At);
    const Type Of = Call.getType(0);
    Operands = {Parts.createComplex(Of, Operands[0], Operands[1]),
                Parts.createComplex(Of, Operands[2], Operands[3])};
  }
  Call.replaceAllUsesWith(Emit.create(Emit.At, Emit.getStringAttr(Name),
                                      Operands, Call.getResultTypes()));
  Call.erase();
}

bool isFreed(Operation *Op, SmallVectorImpl<Operation *> &Frees) {
  for (Operation *By : Op->getUsers())
    if (isa<fir::FreeMemOp>(By))
      Frees.push_back(By);
    else if (isa<fir::DeclareOp, fir::ConvertOp, fir::EmboxOp, fir::BoxAddrOp>(
                 By))
      isFreed(By, Frees);
  return !Frees.empty();
}

/// An array expression's temporary of a known size.
void moveToStack(fir::AllocMemOp Temporary) {
  SmallVector<Operation *> Frees;
  if (!Temporary->getOperands().empty() || !isFreed(Temporary, Frees))
    return;
  Emitter Emit(Temporary);
  Temporary.replaceAllUsesWith(
      Emit.convert(Temporary.getType(),
                   Emit.createTemporary(Emit.At, Temporary.getInType())));
  Temporary.erase();
  for (Operation *Free : Frees)
    Free->erase();
}

} // namespace

LogicalResult avoidLibraryCalls(ModuleOp Module) {
  llvm::for_each(allOf<fir::CallOp>(Module), expandComplexFunction);
  llvm::for_each(allOf<fir::AllocMemOp>(Module), moveToStack);
  return success();
}

} // namespace cudasan::fortran
