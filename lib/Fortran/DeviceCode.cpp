// Reduces a copy of a file's HLFIR to what runs on the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "flang/Optimizer/Support/InternalNames.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

template <class... Registers> Value readDim3(Emitter &Emit) {
  return Emit.arrayOf(Emit.getI32Type(),
                      {Emit.make<Registers>(Emit.getI32Type())...});
}

/// The front end makes `threadIdx` and its like variables of a module.
void defineBuiltinVariables(func::FuncOp F) {
  using namespace NVVM;
  for (fir::AddrOfOp Symbol : allOf<fir::AddrOfOp>(F)) {
    StringRef Name = Symbol.getSymbol().getLeafReference();
    if (!Name.consume_front("_QM__fortran_builtinsE__builtin_"))
      continue;
    const auto Read =
        StringSwitch<Value (*)(Emitter &)>(Name)
            .Case("threadidx", readDim3<ThreadIdXOp, ThreadIdYOp, ThreadIdZOp>)
            .Case("blockdim", readDim3<BlockDimXOp, BlockDimYOp, BlockDimZOp>)
            .Case("blockidx", readDim3<BlockIdXOp, BlockIdYOp, BlockIdZOp>)
            .Case("griddim", readDim3<GridDimXOp, GridDimYOp, GridDimZOp>)
            .Default(nullptr);
    if (!Read)
      continue;
    Emitter Emit(Symbol);
    const Value Copy = Read(Emit);
    // Fortran counts threads and blocks from 1.
    if (Name.ends_with("idx"))
      for (Operation *Element : Copy.getUsers()) {
        auto Store = cast<fir::StoreOp>(*Element->user_begin());
        Emitter Before(Store);
        Store.getValueMutable().assign(Before.make<arith::AddIOp>(
            Store.getValue(), Before.i32(1), arith::IntegerOverflowFlags::nsw));
      }
    Symbol.replaceAllUsesWith(Emit.convert(Symbol.getType(), Copy));
    Symbol.erase();
  }
}

/// flang 22's atomiccas gives whether it succeeded, and not the old value.
/// It also casts the address in a way that flang's later passes reject.
void mendCompareAndSwap(func::FuncOp F) {
  for (auto Cast : allOf<UnrealizedConversionCastOp>(F)) {
    Cast.getResult(0).replaceAllUsesWith(
        Emitter(Cast).convert(Cast.getType(0), Cast.getOperand(0)));
    Cast.erase();
  }
  for (LLVM::ExtractValueOp Flag : allOf<LLVM::ExtractValueOp>(F)) {
    if (!Flag.getContainer().getDefiningOp<LLVM::AtomicCmpXchgOp>() ||
        Flag.getPosition().front() == 0)
      continue;
    for (Operation *Result : llvm::make_early_inc_range(Flag->getUsers())) {
      Emitter Emit(Result);
      const Value Old = Emit.make<LLVM::ExtractValueOp>(Flag.getContainer(), 0);
      Result->replaceAllUsesWith(
          Emit.make<arith::BitcastOp>(Result->getResult(0).getType(), Old));
      Result->erase();
    }
  }
}

/// A structure constructor starts with a call for the default values, but then
/// assigns each component all the same.
void dropConstructorDefaults(func::FuncOp F) {
  for (fir::CallOp Call : allOf<fir::CallOp>(F)) {
    if (!calls(Call, "_FortranAInitialize"))
      continue;
    Value Object = Call.getOperand(0);
    while (
        isa_and_nonnull<fir::ConvertOp, fir::EmboxOp>(Object.getDefiningOp()))
      Object = Object.getDefiningOp()->getOperand(0);
    auto Temporary = Object.getDefiningOp<hlfir::DeclareOp>();
    if (Temporary && Temporary.getUniqName() == "ctor.temp" &&
        !fir::isRecordWithDescriptorMember(
            fir::unwrapRefType(Object.getType())))
      Call.erase();
  }
}

LogicalResult checkSupported(func::FuncOp F) {
  if (F->hasAttr(cuf::getClusterDimsAttrName()))
    return refuse(F.getLoc(), "`cluster_dims`");
  const WalkResult Result = F.walk([](Operation *Op) -> WalkResult {
    if (isa<cuf::AllocateOp, cuf::DeallocateOp>(Op))
      return refuse(Op->getLoc(), "allocate and deallocate in device code");
    if (isa<cuf::KernelLaunchOp>(Op))
      return refuse(Op->getLoc(), "a launch from device code");
    if (isa<fir::DispatchOp, fir::SelectTypeOp, fir::TypeDescOp>(Op))
      return refuse(Op->getLoc(), "polymorphism in device code");
    return success();
  });
  return failure(Result.wasInterrupted());
}

/// A pointer followed by words, as large as the descriptor \p Box.
Type layoutOf(fir::BaseBoxType Box) {
  constexpr int64_t Header = 2, Dimension = 3, Addendum = 2;
  Builder Types(Box.getContext());
  const int64_t Words = Header + Dimension * fir::getBoxRank(Box) +
                        (fir::boxHasAddendum(Box) ? Addendum : 0);
  return LLVM::LLVMStructType::getLiteral(
      Box.getContext(), {LLVM::LLVMPointerType::get(Box.getContext()),
                         LLVM::LLVMArrayType::get(Types.getI64Type(), Words)});
}

/// The host would not see the change, since the kernel has a copy.
bool isRedefined(Value Descriptor) {
  return llvm::any_of(Descriptor.getUsers(), [&](Operation *By) {
    if (isa<hlfir::DeclareOp>(By))
      return llvm::any_of(By->getResults(), isRedefined);
    return isa<fir::StoreOp>(By) && By->getOperand(1) == Descriptor;
  });
}

LogicalResult declareParameters(func::FuncOp Kernel) {
  for (const auto [Index, Given] : llvm::enumerate(Kernel.getArgumentTypes())) {
    const Type Data = fir::unwrapRefType(Given);
    auto Box = dyn_cast<fir::BaseBoxType>(Data);
    if (isa<fir::BoxCharType, fir::BoxProcType, fir::ClassType>(Data) ||
        (Box && Box.isAssumedRank()))
      return refuse(Kernel.getLoc(), "a kernel's argument that is a string, a "
                                     "procedure, polymorphic or assumed-rank");
    if (!isCopiedAtLaunch(Kernel, Index))
      continue;
    if (Kernel.getArgAttr(Index, fir::getOptionalAttrName()))
      return refuse(Kernel.getLoc(),
                    "a kernel's optional argument that has an assumed shape, "
                    "or `value`, `allocatable` or `pointer`");
    if (Box && !Kernel.isDeclaration() &&
        isRedefined(Kernel.getArgument(Index)))
      return refuse(Kernel.getLoc(), "a kernel that allocates, frees or "
                                     "associates one of its arguments");
    Kernel.setArgAttr(Index, LLVM::LLVMDialect::getByValAttrName(),
                      TypeAttr::get(Box ? layoutOf(Box) : Data));
  }
  return success();
}

void allocateOnStack(func::FuncOp F) {
  for (cuf::FreeOp Free : allOf<cuf::FreeOp>(F))
    Free.erase();
  for (cuf::AllocOp Local : allOf<cuf::AllocOp>(F)) {
    Local.replaceAllUsesWith(Emitter(Local)
                                 .make<fir::AllocaOp>(Local.getInType(),
                                                      Local.getTypeparams(),
                                                      Local.getShape())
                                 .getResult());
    Local.erase();
  }
}

/// The tables of derived types lead to host procedures.
bool describesType(fir::GlobalOp Global) {
  return StringRef(sourceName(Global.getSymName())).starts_with(".") ||
         Global.getSymName().contains("E.");
}

} // namespace

LogicalResult prepareDeviceCode(ModuleOp Module) {
  for (func::FuncOp F : llvm::to_vector(Module.getOps<func::FuncOp>())) {
    if (!runsOnDevice(F)) {
      F.eraseBody();
      F.setPrivate();
      F->removeAttr("llvm.linkage");
      continue;
    }
    if (failed(checkSupported(F)) ||
        (isKernel(F) && failed(declareParameters(F))))
      return failure();
    defineBuiltinVariables(F);
    mendCompareAndSwap(F);
    dropConstructorDefaults(F);
    allocateOnStack(F);
  }
  dropDataAttributes(Module);
  for (fir::TypeInfoOp Info : allOf<fir::TypeInfoOp>(Module))
    Info.erase();
  for (fir::GlobalOp Global : allOf<fir::GlobalOp>(Module))
    if (describesType(Global))
      Global.erase();
  return success();
}

} // namespace cudasan::fortran
