// Turns the host's CUDA Fortran statements into calls of runtime/fortran.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Passes.h"
#include "Support.h"
#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

/// A descriptor of the data at \p Address, or the address of one.
Value describe(Emitter &Emit, Value Address, Value Shape = {}) {
  const Type Data = fir::unwrapRefType(Address.getType());
  if (isa<fir::BaseBoxType>(Data))
    return Address;
  if (fir::hasDynamicSize(Data) && Shape &&
      !fir::isa_char(fir::unwrapSequenceType(Data)))
    return Emit.make<fir::EmboxOp>(fir::BoxType::get(Data), Address, Shape);
  if (auto Variable = Address.getDefiningOp<hlfir::DeclareOp>())
    Address = Variable.getBase();
  return hlfir::genVariableBox(Emit.At, Emit, hlfir::Entity(Address));
}

LogicalResult lower(Emitter &Emit, cuf::AllocOp Op) {
  const Type Data = Op.getInType();
  if (isa<fir::BaseBoxType>(Data)) {
    Op.replaceAllUsesWith(Emit.createTemporary(Emit.At, Data));
    return success();
  }
  SmallVector<Value> Extents;
  if (auto Array = dyn_cast<fir::SequenceType>(Data)) {
    auto Unknown = Op.getShape().begin();
    for (const int64_t Extent : Array.getShape())
      Extents.push_back(Extent < 0 ? *Unknown++ : Emit.index(Extent));
  }
  const Value Model = Emit.make<fir::EmboxOp>(
      fir::BoxType::get(Data), Emit.createNullConstant(Emit.At, Op.getType()),
      Extents.empty() ? Value() : Emit.genShape(Emit.At, Extents), Value(),
      fir::characterWithDynamicLen(fir::unwrapSequenceType(Data))
          ? Op.getTypeparams()
          : ValueRange());
  Op.replaceAllUsesWith(Emit.convert(
      Op.getType(),
      Emit.call("__cudasan_cuf_new",
                {Model, Emit.memory(Op.getDataAttr()), Emit.where()},
                Emit.pointerType())));
  return success();
}

LogicalResult lower(Emitter &Emit, cuf::FreeOp Op) {
  if (!isa<fir::BaseBoxType>(fir::unwrapRefType(Op.getDevptr().getType())))
    Emit.call("__cudasan_cuf_delete",
              {Op.getDevptr(), Emit.memory(Op.getDataAttr())});
  return success();
}

LogicalResult lower(Emitter &Emit, cuf::AllocateOp Op) {
  if (Op.getStream())
    return refuse(Emit.At, "`stream=` in an allocate statement");
  Op.replaceAllUsesWith(Emit.call(
      "__cudasan_cuf_allocate",
      {Op.getBox(), Emit.memory(Op.getDataAttr()), Emit.orNull(Op.getSource()),
       Emit.i32(Op.getHasStat()), Emit.orNull(Op.getErrmsg()), Emit.where()},
      Op.getType()));
  if (const Value Pinned = Op.getPinned())
    Emit.createStoreWithConvert(Emit.At, Emit.createBool(Emit.At, true),
                                Pinned);
  return success();
}

LogicalResult lower(Emitter &Emit, cuf::DeallocateOp Op) {
  Op.replaceAllUsesWith(Emit.call("__cudasan_cuf_deallocate",
                                  {Op.getBox(), Emit.memory(Op.getDataAttr()),
                                   Emit.i32(Op.getHasStat()),
                                   Emit.orNull(Op.getErrmsg()), Emit.where()},
                                  Op.getType()));
  return success();
}

/// The front end leaves the conversion of `doubles_d = floats` to the transfer.
LogicalResult lower(Emitter &Emit, cuf::DataTransferOp Op) {
  const auto ElementOf = [](Value V) {
    return hlfir::getFortranElementType(V.getType());
  };
  const Type Element = ElementOf(Op.getDst());
  Value Source = Op.getSrc();
  if (fir::isa_trivial(Source.getType()))
    Source = Emit.spill(Emit.convertWithSemantics(Emit.At, Element, Source));
  if (isa<hlfir::ExprType>(Source.getType()))
    return refuse(Emit.At, "this expression in a transfer; assign it to a host "
                           "variable first");
  Emit.call("__cudasan_cuf_assign",
            {describe(Emit, Op.getDst(), Op.getShape()),
             describe(Emit, Source, Op.getShape()),
             Emit.memory(dataAttributeOf(Op.getDst())), Emit.where()});
  return success();
}

/// Each launch brings the device's descriptors up to date.
LogicalResult lower(Emitter &, cuf::SyncDescriptorOp) { return success(); }

LogicalResult lower(Emitter &Emit, cuf::KernelLaunchOp Op) {
  auto Kernel =
      SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(Op, Op.getCallee());
  if (!Kernel || Kernel.getNumArguments() != Op.getArgs().size())
    return refuse(Emit.At, "a launch of a kernel with no explicit interface");
  SmallVector<Value> Addresses;
  for (const auto [Index, Each] : llvm::enumerate(Op.getArgs()))
    Addresses.push_back(isCopiedAtLaunch(Kernel, Index) &&
                                fir::isa_ref_type(Each.getType())
                            ? Each
                            : Emit.spill(Each));
  Emit.call("__cudasan_cuf_launch",
            {Emit.make<fir::AddrOfOp>(Kernel.getFunctionType(), Op.getCallee()),
             Emit.arrayOf(Emit.getI32Type(),
                          {Op.getGridX(), Op.getGridY(), Op.getGridZ(),
                           Op.getBlockX(), Op.getBlockY(), Op.getBlockZ()}),
             Op.getBytes() ? Op.getBytes() : Emit.i32(0),
             Emit.orNull(Op.getStream()),
             Emit.arrayOf(Emit.pointerType(), Addresses),
             Emit.i32(procedureKind(Kernel) == cuf::ProcAttribute::GridGlobal),
             Emit.where()});
  return success();
}

Value lookUp(Emitter &Emit, fir::AddrOfOp Symbol) {
  return Emit.convert(
      Symbol.getType(),
      Emit.call("__cudasan_cuf_address",
                {Emit.clone(*Symbol)->getResult(0), Emit.where()},
                Emit.pointerType()));
}

/// The host's symbol of a device variable is only the key to its address. That
/// is looked up at each use, since cudaSetDevice changes it.
void useDeviceAddresses(func::FuncOp F, const SymbolTable &Symbols) {
  for (fir::AddrOfOp Symbol : allOf<fir::AddrOfOp>(F)) {
    auto Global =
        Symbols.lookup<fir::GlobalOp>(Symbol.getSymbol().getLeafReference());
    if (!Global || !hasDeviceCopy(Global) ||
        Global.getDataAttr() == cuf::DataAttribute::Managed ||
        isa<fir::BaseBoxType>(Global.getType()))
      continue;
    for (OpOperand &Use : llvm::make_early_inc_range(Symbol->getUses())) {
      auto Variable = dyn_cast<hlfir::DeclareOp>(Use.getOwner());
      if (!Variable) {
        Emitter Emit(Use.getOwner());
        Use.set(lookUp(Emit, Symbol));
        continue;
      }
      for (OpOperand &Later : llvm::make_early_inc_range(Variable->getUses())) {
        Emitter Emit(Later.getOwner());
        const Value Address = lookUp(Emit, Symbol);
        Operation *Again = Emit.clone(*Variable);
        Again->setOperand(0, Address);
        Later.set(
            Again->getResult(cast<OpResult>(Later.get()).getResultNumber()));
      }
      Variable.erase();
    }
    Symbol.erase();
  }
}

/// Its address still stands for a kernel, or fills a type's table of bindings.
void emptyProcedure(func::FuncOp F) {
  F.eraseBody();
  OpBuilder Builder = OpBuilder::atBlockBegin(F.addEntryBlock());
  if (F.getNumResults())
    fir::UnreachableOp::create(Builder, F.getLoc());
  else
    func::ReturnOp::create(Builder, F.getLoc());
}

} // namespace

LogicalResult lowerHostOperations(ModuleOp Module) {
  const SymbolTable Symbols(Module);
  for (func::FuncOp F : llvm::to_vector(Module.getOps<func::FuncOp>())) {
    if (F.isDeclaration())
      continue;
    if (runsOnDevice(F) && procedureKind(F) != cuf::ProcAttribute::HostDevice) {
      emptyProcedure(F);
      continue;
    }
    useDeviceAddresses(F, Symbols);
    for (Operation *Op : allOf<Operation *>(F)) {
      if (!isa<cuf::CUFDialect>(Op->getDialect()))
        continue;
      Emitter Emit(Op);
      if (failed(TypeSwitch<Operation *, LogicalResult>(Op)
                     .Case<cuf::AllocOp, cuf::FreeOp, cuf::AllocateOp,
                           cuf::DeallocateOp, cuf::DataTransferOp,
                           cuf::SyncDescriptorOp, cuf::KernelLaunchOp>(
                         [&](auto Known) { return lower(Emit, Known); })
                     .Default([&](Operation *) {
                       return refuse(Emit.At, Op->getName().getStringRef() +
                                                  " in host code");
                     })))
        return failure();
      Op->erase();
    }
  }
  dropDataAttributes(Module);
  return success();
}

} // namespace cudasan::fortran
