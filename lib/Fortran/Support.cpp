// What the passes over CUDA Fortran share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Support.h"

#include "cudasan/ABI/Fortran.h"
#include "flang/Optimizer/Dialect/Support/FIRContext.h"
#include "flang/Optimizer/Support/InternalNames.h"

using namespace mlir;

namespace cudasan::fortran {

LogicalResult refuse(Location At, const Twine &What) {
  return emitError(At, "cudasan-flang does not support " + What);
}

Emitter::Emitter(Operation *Before)
    : FirOpBuilder(Before,
                   fir::getKindMapping(Before->getParentOfType<ModuleOp>())),
      At(Before->getLoc()) {}

Value Emitter::memory(std::optional<cuf::DataAttribute> Data) {
  using abi::fortran::Memory;
  const Memory Kind = !Data                                ? Memory::Host
                      : Data == cuf::DataAttribute::Pinned ? Memory::Pinned
                      : Data == cuf::DataAttribute::Device ? Memory::Device
                                                           : Memory::Managed;
  return i32(static_cast<int32_t>(Kind));
}

Value Emitter::text(StringRef Text) {
  return convert(pointerType(), fir::getBase(fir::factory::createStringLiteral(
                                    *this, At, Text.str() + '\0')));
}

Value Emitter::where() {
  auto Line = At->findInstanceOf<FileLineColLoc>();
  return text(Line ? Line.getFilename().str() + ":" +
                         std::to_string(Line.getLine())
                   : "");
}

Value Emitter::spill(Value V) {
  // FIR has no reference to a reference.
  if (fir::isa_ref_type(V.getType()))
    V = convert(pointerType(), V);
  const Value Address = createTemporary(At, V.getType());
  make<fir::StoreOp>(V, Address);
  return Address;
}

Value Emitter::arrayOf(Type Element, ValueRange Values) {
  const int64_t Size = std::max<int64_t>(1, llvm::size(Values));
  const Value Array =
      createTemporary(At, fir::SequenceType::get({Size}, Element));
  for (const auto [Index, Each] : llvm::enumerate(Values))
    make<fir::StoreOp>(convert(Element, Each),
                       make<fir::CoordinateOp>(getRefType(Element), Array,
                                               index(int64_t(Index))));
  return Array;
}

Value Emitter::call(StringRef Name, ValueRange Arguments, Type Result) {
  SmallVector<Value> Passed;
  for (Value Each : Arguments) {
    // The type `box<none>` does not tell how large a descriptor is.
    if (auto Cast = Each.getDefiningOp<fir::ConvertOp>();
        Cast && fir::isBoxNone(Each.getType()))
      Each = Cast.getValue();
    if (isa<fir::BaseBoxType>(Each.getType()))
      Each = spill(Each);
    if (Each.getType().isIndex())
      Each = convert(getI64Type(), Each);
    Passed.push_back(Each.getType().isInteger() ? Each
                                                : convert(pointerType(), Each));
  }
  const func::FuncOp Callee =
      createFunction(At, Name,
                     getFunctionType(ValueRange(Passed).getTypes(),
                                     Result ? TypeRange(Result) : TypeRange()));
  auto Call = make<fir::CallOp>(Callee, Passed);
  return Result ? Call.getResult(0) : Value();
}

std::optional<cuf::ProcAttribute> procedureKind(func::FuncOp F) {
  if (auto Kind =
          F->getAttrOfType<cuf::ProcAttributeAttr>(cuf::getProcAttrName()))
    return Kind.getValue();
  // An internal procedure runs where its host procedure does.
  if (auto Outer =
          F->getAttrOfType<SymbolRefAttr>(fir::getHostSymbolAttrName()))
    if (auto Host =
            SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(F, Outer))
      return isKernel(Host) ? cuf::ProcAttribute::Device : procedureKind(Host);
  return std::nullopt;
}

bool isKernel(func::FuncOp F) {
  const auto Kind = procedureKind(F);
  return Kind == cuf::ProcAttribute::Global ||
         Kind == cuf::ProcAttribute::GridGlobal;
}

bool runsOnDevice(func::FuncOp F) {
  return procedureKind(F).value_or(cuf::ProcAttribute::Host) !=
         cuf::ProcAttribute::Host;
}

bool hasDeviceCopy(fir::GlobalOp Global) {
  return Global.getDataAttr() == cuf::DataAttribute::Device ||
         Global.getDataAttr() == cuf::DataAttribute::Constant ||
         Global.getDataAttr() == cuf::DataAttribute::Managed;
}

std::optional<cuf::DataAttribute> dataAttributeOf(Value Data) {
  Operation *From = Data.getDefiningOp();
  if (auto Variable = dyn_cast_or_null<hlfir::DeclareOp>(From)) {
    // The host's copy for an expression has the attribute of its original.
    auto Copy = Variable.getMemref().getDefiningOp<hlfir::DeclareOp>();
    if (Copy && Copy.getUniqName() == ".tmp")
      return std::nullopt;
    if (Variable.getDataAttr())
      return Variable.getDataAttr();
  }
  if (!isa_and_nonnull<hlfir::DeclareOp, hlfir::DesignateOp, fir::LoadOp,
                       fir::BoxAddrOp, fir::ConvertOp, fir::EmboxOp,
                       fir::ReboxOp>(From))
    return std::nullopt;
  return dataAttributeOf(From->getOperand(0));
}

bool isBeyondHost(Value Data) {
  const auto Attribute = dataAttributeOf(Data);
  return Attribute == cuf::DataAttribute::Device ||
         Attribute == cuf::DataAttribute::Constant;
}

void dropDataAttributes(ModuleOp Module) {
  for (func::FuncOp F : Module.getOps<func::FuncOp>())
    for (const unsigned Index : llvm::seq(F.getNumArguments()))
      F.removeArgAttr(Index, cuf::getDataAttrName());
  for (fir::GlobalOp Global : Module.getOps<fir::GlobalOp>())
    Global.removeDataAttrAttr();
}

std::string sourceName(StringRef Symbol) {
  return fir::NameUniquer::deconstruct(Symbol).second.name;
}

bool isCopiedAtLaunch(func::FuncOp Kernel, unsigned Argument) {
  const Type Given = Kernel.getArgumentTypes()[Argument];
  return isa<fir::BaseBoxType>(fir::unwrapRefType(Given)) ||
         (fir::isa_ref_type(Given) &&
          !Kernel.getArgAttr(Argument, cuf::getDataAttrName()));
}

} // namespace cudasan::fortran
