// Mends the places where flang's front end treats device data as the host's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "flang/Optimizer/Builder/Runtime/Stop.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

/// For `x = 2 * a_d(0)`, the front end copies all of `a_d` to the host, but
/// gives the copy lower bounds of 1.
LogicalResult keepLowerBounds(cuf::DataTransferOp Transfer) {
  auto Copy = Transfer.getDst().getDefiningOp<hlfir::DeclareOp>();
  if (!Copy || Copy.getUniqName() != ".tmp")
    return success();
  Value Source = Transfer.getSrc();
  if (auto Variable = Source.getDefiningOp<hlfir::DeclareOp>())
    Source = Variable.getBase();
  SmallVector<hlfir::DesignateOp> Parts;
  for (Operation *Alias : Copy->getUsers())
    if (isa<hlfir::DeclareOp>(Alias))
      for (Operation *By : Alias->getUsers())
        if (auto Part = dyn_cast<hlfir::DesignateOp>(By))
          Parts.push_back(Part);
  for (hlfir::DesignateOp Part : Parts) {
    if (Part.getComponent() ||
        !hlfir::Entity(Source).mayHaveNonDefaultLowerBounds())
      continue;
    Emitter Emit(Part);
    const hlfir::Entity Array = hlfir::derefPointersAndAllocatables(
        Emit.At, Emit, hlfir::Entity(Source));
    MutableOperandRange Indices = Part.getIndicesMutable();
    unsigned Next = 0;
    for (const auto [Dimension, IsTriplet] :
         llvm::enumerate(Part.getIsTriplet())) {
      const Value Shift = Emit.createOrFold<arith::SubIOp>(
          Emit.At,
          Emit.convert(Emit.getIndexType(),
                       hlfir::genLBound(Emit.At, Emit, Array, Dimension)),
          Emit.index(1));
      OpOperand &Index = Indices[Next];
      Next += IsTriplet ? 3 : 1;
      if (!IsTriplet) {
        Index.set(Emit.make<arith::SubIOp>(
            Emit.convert(Emit.getIndexType(), Index.get()), Shift));
        continue;
      }
      // An end that the source leaves out is already that of the copy.
      const char *const What = "a section of a device array whose lower bound "
                               "is not 1, inside a host expression";
      if (fir::getIntIfConstant(Shift).value_or(0))
        return refuse(Emit.At, What);
      Emit.genIfThen(Emit.At, Emit.make<arith::CmpIOp>(arith::CmpIPredicate::ne,
                                                       Shift, Emit.index(0)))
          .genThen([&] {
            fir::runtime::genReportFatalUserError(
                Emit, Emit.At,
                std::string("cudasan-flang does not support ") + What);
          })
          .end();
    }
  }
  return success();
}

/// As in `if (flag_d == 1)`, for which the front end makes no transfer.
void fetch(fir::LoadOp Load) {
  if (isa<fir::BaseBoxType>(Load.getType()) || !isBeyondHost(Load.getMemref()))
    return;
  Emitter Emit(Load);
  const Value Copy = Emit.createTemporary(Emit.At, Load.getType());
  Emit.make<cuf::DataTransferOp>(Load.getMemref(), Copy, Value(),
                                 cuf::DataTransferKind::DeviceHost);
  Load.getMemrefMutable().set(Copy);
}

/// As on entry to a procedure, for an allocatable with `intent(out)`.
void freeThroughCuda(fir::FreeMemOp Free) {
  const auto Data = dataAttributeOf(Free.getHeapref());
  if (!Data)
    return;
  Emitter Emit(Free);
  Emit.call("__cudasan_cuf_delete", {Free.getHeapref(), Emit.memory(Data)});
  Free.erase();
}

/// A section with gaps is passed as a contiguous copy, which a kernel has to be
/// able to reach.
void packOnDevice(hlfir::CopyInOp In) {
  const auto Data = dataAttributeOf(In.getVar());
  if (!Data || In.getVarIsPresent())
    return;
  for (Operation *By : llvm::make_early_inc_range(In.getWasCopied().getUsers()))
    if (auto Out = dyn_cast<hlfir::CopyOutOp>(By)) {
      Emitter Emit(Out);
      Emit.call("__cudasan_cuf_unpack",
                {In.getTempBox(),
                 Emit.convert(Emit.getI32Type(), In.getWasCopied()),
                 Emit.orNull(Out.getVar()), Emit.memory(Data), Emit.where()});
      Out.erase();
    }
  Emitter Emit(In);
  const Value WasCopied = Emit.convert(
      Emit.getI1Type(),
      Emit.call("__cudasan_cuf_pack",
                {In.getTempBox(), In.getVar(), Emit.memory(Data), Emit.where()},
                Emit.getI32Type()));
  const Value Packed = Emit.make<fir::ReboxOp>(
      In.getCopiedIn().getType(), Emit.make<fir::LoadOp>(In.getTempBox()),
      Value(), Value());
  In.replaceAllUsesWith(ValueRange{Packed, WasCopied});
  In.erase();
}

/// The runtime gives a derived type in device memory its default values.
void dropDefaultInitialization(func::FuncOp F) {
  for (fir::CopyOp Copy : allOf<fir::CopyOp>(F))
    if (isBeyondHost(Copy.getDestination()) &&
        Copy.getSource().getDefiningOp<fir::AddrOfOp>())
      Copy.erase();
  for (fir::CallOp Call : allOf<fir::CallOp>(F))
    if (calls(Call, "_FortranAInitialize") &&
        isBeyondHost(Call.getOperand(0))) {
      Emitter Emit(Call);
      Emit.call("__cudasan_cuf_initialize", {Call.getOperand(0), Emit.where()});
      Call.erase();
    }
}

/// NVIDIA's cudafor reduces a managed array on the device, so programs do not
/// wait for their kernels before `sum(a)`.
void awaitKernels(Operation *Op) {
  if (isa<hlfir::SumOp, hlfir::MaxvalOp, hlfir::MinvalOp, hlfir::MaxlocOp,
          hlfir::MinlocOp>(Op) &&
      dataAttributeOf(Op->getOperand(0)) == cuf::DataAttribute::Managed) {
    Emitter Emit(Op);
    Emit.call("__cudasan_cuf_wait", Emit.where());
  }
}

} // namespace

LogicalResult mendHostAccesses(ModuleOp Module) {
  for (func::FuncOp F : llvm::to_vector(Module.getOps<func::FuncOp>())) {
    if (runsOnDevice(F))
      continue;
    for (const cuf::DataTransferOp Each : allOf<cuf::DataTransferOp>(F))
      if (failed(keepLowerBounds(Each)))
        return failure();
    llvm::for_each(allOf<fir::LoadOp>(F), fetch);
    llvm::for_each(allOf<fir::FreeMemOp>(F), freeThroughCuda);
    llvm::for_each(allOf<hlfir::CopyInOp>(F), packOnDevice);
    llvm::for_each(allOf<Operation *>(F), awaitKernels);
    dropDefaultInitialization(F);
  }
  return success();
}

} // namespace cudasan::fortran
