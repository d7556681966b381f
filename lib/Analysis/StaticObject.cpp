// Objects whose bounds need no lookup: variables and by-value parameters.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StaticObject.h"

#include "PTX/Attributes.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cudasan {
namespace {

Value *stripOneOffset(Value *Pointer) {
  return isa<GEPOperator, AddrSpaceCastOperator>(Pointer)
             ? cast<Operator>(Pointer)->getOperand(0)
             : nullptr;
}

bool isShared(const Value *Base) {
  return Base->getType()->getPointerAddressSpace() ==
         NVPTXAS::ADDRESS_SPACE_SHARED;
}

bool endsInUnsizedArray(Type *Declared) {
  if (auto *Struct = dyn_cast<StructType>(Declared))
    return Struct->isOpaque() ||
           (Struct->getNumElements() &&
            endsInUnsizedArray(Struct->elements().back()));
  return Declared->isArrayTy() && Declared->getArrayNumElements() == 0;
}

/// The optimiser replaces a local that is never written with its initialiser,
/// which Clang calls __const.FUNCTION.NAME.
bool isLocalInitializer(const Value *Base) {
  return Base->getName().starts_with("__const.");
}

/// The name in the source. Inlining and separate compilation add suffixes, and
/// a variable of a function has that function in its mangled name.
std::string sourceName(const Value *Base) {
  StringRef Symbol = Base->getName();
  if (isLocalInitializer(Base))
    Symbol = Symbol.split('.').second.split('.').second;
  const std::string Name =
      demangle(Symbol.split('.').first.split("__static__").first);
  const size_t Scope = Name.rfind(")::");
  return Scope == std::string::npos ? Name : Name.substr(Scope + 3);
}

} // namespace

Value *stripOffsets(Value *Pointer) {
  // In unreachable code an instruction may be its own operand.
  SmallPtrSet<Value *, 8> Seen;
  while (Value *Inner = stripOneOffset(Pointer)) {
    if (!Seen.insert(Inner).second)
      break;
    Pointer = Inner;
  }
  return Pointer;
}

std::optional<StaticObject> StaticObject::behind(Value *Pointer,
                                                 const DataLayout &Layout) {
  Value *Base = stripOffsets(Pointer);
  if (auto *Local = dyn_cast<AllocaInst>(Base))
    return StaticObject(Base, Local->getAllocationSize(Layout), Layout);
  if (auto *Parameter = dyn_cast<Argument>(Base);
      Parameter && Parameter->hasByValAttr())
    return StaticObject(Base, Parameter->getPassPointeeByValueCopySize(Layout),
                        Layout);

  auto *Global = dyn_cast<GlobalVariable>(Base);
  if (!Global)
    return std::nullopt;
  if (Global->isDeclaration() && isShared(Global))
    return StaticObject(Base, std::nullopt, Layout);
  if (Global->isDeclaration() && endsInUnsizedArray(Global->getValueType()))
    return std::nullopt;
  return StaticObject(Base, Layout.getTypeAllocSize(Global->getValueType()),
                      Layout);
}

Align StaticObject::alignment() const {
  // Dynamic shared memory suits any vector, however it is declared.
  return std::max(Base->getPointerAlignment(*Layout),
                  Align(isShared(Base) && !FixedSize ? 16 : 1));
}

bool StaticObject::alignTo(Align Needed) const {
  return alignment() >= Needed ||
         tryEnforceAlignment(Base, Needed, *Layout) >= Needed;
}

std::optional<int64_t> StaticObject::constantOffsetOf(Value *Pointer) const {
  APInt Offset(Layout->getIndexTypeSizeInBits(Pointer->getType()), 0);
  if (Pointer->stripAndAccumulateConstantOffsets(
          *Layout, Offset, /*AllowNonInbounds=*/true) != Base)
    return std::nullopt;
  return Offset.getSExtValue();
}

bool StaticObject::contains(Value *Pointer, Value *Size) const {
  auto *Bytes = dyn_cast<ConstantInt>(Size);
  const std::optional<int64_t> Offset = constantOffsetOf(Pointer);
  return FixedSize && Bytes && Bytes->getValue().ule(*FixedSize) && Offset &&
         static_cast<uint64_t>(*Offset) <= *FixedSize - Bytes->getZExtValue();
}

bool StaticObject::diesWithKernel() const {
  return !isa<GlobalVariable>(Base) || isShared(Base);
}

Value *StaticObject::emitSize(IRBuilderBase &Builder) const {
  if (FixedSize)
    return Builder.getInt64(*FixedSize);
  if (auto *Local = dyn_cast<AllocaInst>(Base))
    return Builder.CreateMul(
        Builder.CreateZExt(Local->getArraySize(), Builder.getInt64Ty()),
        Builder.getInt64(Layout->getTypeAllocSize(Local->getAllocatedType())));
  Value *Dynamic = Builder.CreateZExt(
      Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size,
                              {}),
      Builder.getInt64Ty());
  // One that is declared with a size may be another file's static variable.
  const uint64_t Declared =
      Layout->getTypeAllocSize(cast<GlobalVariable>(Base)->getValueType());
  return Declared ? Builder.CreateBinaryIntrinsic(Intrinsic::umax, Dynamic,
                                                  Builder.getInt64(Declared))
                  : Dynamic;
}

Value *StaticObject::emitOffset(IRBuilderBase &Builder, Value *Pointer) const {
  Value *Offset = nullptr;
  for (; Pointer != Base; Pointer = stripOneOffset(Pointer)) {
    if (!isa<GEPOperator>(Pointer))
      continue;
    // `inbounds` is the very claim that is being checked.
    Value *Step =
        Builder.CreateSExt(emitGEPOffset(&Builder, *Layout, cast<User>(Pointer),
                                         /*NoAssumptions=*/true),
                           Builder.getInt64Ty());
    Offset = Offset ? Builder.CreateAdd(Step, Offset) : Step;
  }
  return Offset ? Offset : Builder.getInt64(0);
}

std::string StaticObject::name() const { return sourceName(Base); }

StringRef StaticObject::space() const {
  if (isa<AllocaInst>(Base) || isLocalInitializer(Base))
    return "local";
  if (isa<Argument>(Base))
    return "parameter";
  if (cast<GlobalVariable>(Base)->hasAttribute(ptx::ConstantAttribute))
    return "constant";
  switch (Base->getType()->getPointerAddressSpace()) {
  case NVPTXAS::ADDRESS_SPACE_SHARED:
    return "shared";
  case NVPTXAS::ADDRESS_SPACE_CONST:
    return "constant";
  default:
    return "global";
  }
}

std::string StaticObject::describe() const {
  const std::string Noun = isShared(Base) && !FixedSize
                               ? "dynamic shared memory"
                               : space().str() + " variable";
  const std::string Name = sourceName(Base);
  return Name.empty() ? Noun : Noun + " '" + Name + "'";
}

} // namespace cudasan
