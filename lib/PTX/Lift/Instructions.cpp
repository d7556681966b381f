// Lifts the instructions that the sanitizer's passes have to understand.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Instructions.h"

#include "DeadLanes.h"
#include "PTX/Integers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace cudasan::ptx {
namespace {

Value *emitConvertedAddress(const Statement &S, Frame &In) {
  const std::optional<unsigned> Space = In.spaceNamed(stateSpaceOf(S));
  if (!Space || S.Operands.size() != 2 || bitsOfType(S.Modifiers.back()) != 64)
    return nullptr;
  const bool IsFromGeneric = S.has("to");
  Value *From = In.pointer(S.Operands[1], IsFromGeneric ? 0 : *Space);
  return From ? In.Builder.CreateAddrSpaceCast(
                    From, In.Builder.getPtrTy(IsFromGeneric ? *Space : 0))
              : nullptr;
}

/// A comparison is exact, so IR computes what the instruction does.
Value *emitRealComparison(const Statement &S, Frame &In) {
  const StringRef Name = S.Modifiers.back();
  const auto Order =
      StringSwitch<std::optional<CmpInst::Predicate>>(S.Modifiers[0])
          .Case("eq", CmpInst::FCMP_OEQ)
          .Case("ne", CmpInst::FCMP_ONE)
          .Case("lt", CmpInst::FCMP_OLT)
          .Case("le", CmpInst::FCMP_OLE)
          .Case("gt", CmpInst::FCMP_OGT)
          .Case("ge", CmpInst::FCMP_OGE)
          .Case("equ", CmpInst::FCMP_UEQ)
          .Case("neu", CmpInst::FCMP_UNE)
          .Case("ltu", CmpInst::FCMP_ULT)
          .Case("leu", CmpInst::FCMP_ULE)
          .Case("gtu", CmpInst::FCMP_UGT)
          .Case("geu", CmpInst::FCMP_UGE)
          .Case("num", CmpInst::FCMP_ORD)
          .Case("nan", CmpInst::FCMP_UNO)
          .Default(std::nullopt);
  if (!Order || S.Modifiers.size() != 2 || S.Operands.size() != 3)
    return nullptr;
  Type *Real =
      Name == "f32" ? In.Builder.getFloatTy() : In.Builder.getDoubleTy();
  Value *Left = In.read(S.Operands[1], bitsOfType(Name), Name);
  Value *Right = In.read(S.Operands[2], bitsOfType(Name), Name);
  if (!Left || !Right)
    return nullptr;
  Left = In.convert(Left, Real);
  return In.Builder.CreateFCmp(*Order, Left, In.convert(Right, Real));
}

/// `mov.f32` and `selp.f32` only move bits.
Value *emitRealMove(const Statement &S, Frame &In) {
  const StringRef Name = S.Modifiers.back();
  Statement OnBits = S;
  OnBits.Modifiers.back() = Name == "f32" ? "b32" : "b64";
  return emitIntegerResult(In.Builder, OnBits,
                           [&](const Operand &Op, unsigned Bits) {
                             return In.read(Op, Bits, Name);
                           });
}

/// Those that change neither what is read or written, nor when.
bool isCacheHint(StringRef Modifier) {
  return Modifier.starts_with("L1::") || Modifier.starts_with("L2::") ||
         is_contained({"ca", "cs", "lu", "wb"}, Modifier);
}

bool isVectorSize(StringRef Modifier) {
  return Modifier == "v2" || Modifier == "v4";
}

bool isOfVariables(StringRef Space) {
  return Space == "const" || Space.starts_with("param");
}

/// A load or a store that IR has a form for.
struct PlainAccess {
  static std::optional<PlainAccess> of(const Statement &S, const Frame &In) {
    const StringRef Space = stateSpaceOf(S);
    const bool Loads = S.Name == "ld";
    if ((!Loads && S.Name != "st") || S.Operands.size() < 2 ||
        S.Modifiers.empty() || !In.spaceNamed(Space))
      return std::nullopt;
    const unsigned Bits = bitsOfType(S.Modifiers.back());
    const Operand &Data = S.Operands[!Loads];
    const ArrayRef<Operand> Elements =
        Data.Is == Operand::Kind::Vector ? ArrayRef(Data.Parts) : Data;
    const bool DropsHints = In.Known.options().ExposesAllAccesses;
    if (Bits < 8 || Bits > 64 || !is_contained({1U, 2U, 4U}, Elements.size()) ||
        Bits * Elements.size() > 128 ||
        any_of(
            Elements,
            [](const Operand &Op) { return Op.Is == Operand::Kind::Sink; }) ||
        !all_of(drop_end(S.Modifiers), [&](StringRef M) {
          return M == Space || isVectorSize(M) ||
                 (DropsHints && isCacheHint(M)) ||
                 is_contained({"nc", "volatile", "weak"}, M);
        }))
      return std::nullopt;
    return PlainAccess{Loads, Space, S.Modifiers.back(), Elements,
                       S.Operands[Loads]};
  }

  bool Loads;
  StringRef Space, TypeName;
  ArrayRef<Operand> Elements;
  const Operand &Address;
};

/// A named parameter is reached without a cast, so that it can leave memory.
Value *emitAccessedPointer(const Operand &Address, StringRef Space, Frame &In) {
  if (Address.Is != Operand::Kind::Address || Address.Parts.size() != 1)
    return nullptr;
  const Operand &Place = Address.Parts[0];
  const bool HasOffset = Place.Is == Operand::Kind::Sum && Place.Name == "+" &&
                         Place.Parts[1].Is == Operand::Kind::Integer;
  if (Value *Parameter =
          In.findParameter((HasOffset ? Place.Parts[0] : Place).Name))
    return HasOffset ? In.Builder.CreatePtrAdd(
                           Parameter, In.Builder.getInt64(Place.Parts[1].Value))
                     : Parameter;
  Value *Pointer = In.pointer(Address, *In.spaceNamed(Space));
  return Pointer && (Space == "global" || Space == "const")
             ? In.Builder.CreateAddrSpaceCast(
                   Pointer, In.Builder.getPtrTy(ADDRESS_SPACE_GLOBAL))
             : Pointer;
}

Type *typeNamed(StringRef Name, IRBuilderBase &Builder) {
  return Name == "f32"   ? Builder.getFloatTy()
         : Name == "f64" ? Builder.getDoubleTy()
                         : Builder.getIntNTy(bitsOfType(Name));
}

void emitAccess(const Statement &S, const PlainAccess &Access, Value *Pointer,
                ArrayRef<Operand> Elements, Frame &In) {
  IRBuilderBase &Builder = In.Builder;
  Type *Element = typeNamed(Access.TypeName, Builder);
  const bool IsVector = Elements.size() > 1;
  Type *Moved =
      IsVector ? FixedVectorType::get(Element, Elements.size()) : Element;
  const Align Natural(Moved->getPrimitiveSizeInBits() / 8);
  if (Access.Loads) {
    LoadInst *Load =
        Builder.CreateAlignedLoad(Moved, Pointer, Natural, S.has("volatile"));
    if (In.UsedBytes)
      setUsedBytes(*Load, *In.UsedBytes);
    if (S.has("nc") || Access.Space == "const")
      Load->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(Builder.getContext(), {}));
    for (const auto [Index, To] : enumerate(Elements))
      In.write(To, IsVector ? Builder.CreateExtractElement(Load, Index) : Load,
               Access.TypeName.starts_with("s"));
    return;
  }
  Value *Stored = PoisonValue::get(Moved);
  for (const auto [Index, From] : enumerate(Elements)) {
    Value *Next = In.read(From, bitsOfType(Access.TypeName), Access.TypeName);
    if (!Next)
      return In.Known.fail("it stores an operand that is not understood");
    Next = In.convert(Next, Element);
    Stored = IsVector ? Builder.CreateInsertElement(Stored, Next, Index) : Next;
  }
  Builder.CreateAlignedStore(Stored, Pointer, Natural, S.has("volatile"));
}

bool liftAccess(const Statement &S, Frame &In) {
  const std::optional<PlainAccess> Access = PlainAccess::of(S, In);
  Value *Pointer = Access
                       ? emitAccessedPointer(Access->Address, Access->Space, In)
                       : nullptr;
  if (!Pointer)
    return false;
  if (!Access->Space.starts_with("param")) {
    emitAccess(S, *Access, Pointer, Access->Elements, In);
    return true;
  }
  // The passes know a pointer in a struct as a load of its own.
  for (const auto [Index, Element] : enumerate(Access->Elements))
    emitAccess(S, *Access,
               In.Builder.CreatePtrAdd(
                   Pointer, In.Builder.getInt64(
                                Index * bitsOfType(Access->TypeName) / 8)),
               Element, In);
  return true;
}

/// Only the form with no ordering and no scope, which is relaxed and for the
/// whole device.
bool liftAtomic(const Statement &S, Frame &In) {
  const StringRef Space = stateSpaceOf(S);
  if (S.Name != "atom" || S.Operands.size() != 3 ||
      S.Modifiers.size() != 2U + !Space.empty() || !addressSpaceOf(Space))
    return false;
  const StringRef Name = S.Modifiers.back();
  const bool IsSigned = Name.starts_with("s"),
             IsReal = Name == "f32" || Name == "f64";
  const auto Operation =
      StringSwitch<std::optional<AtomicRMWInst::BinOp>>(
          S.Modifiers[S.Modifiers[0] == Space])
          .Case("add", IsReal ? AtomicRMWInst::FAdd : AtomicRMWInst::Add)
          .Case("and", AtomicRMWInst::And)
          .Case("or", AtomicRMWInst::Or)
          .Case("xor", AtomicRMWInst::Xor)
          .Case("exch", AtomicRMWInst::Xchg)
          .Case("min", IsSigned ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
          .Case("max", IsSigned ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
          .Default(std::nullopt);
  const unsigned Bits = bitsOfType(Name);
  if (!Operation || (Bits != 32 && Bits != 64) ||
      !(*Operation == AtomicRMWInst::FAdd || isIntegerType(Name)))
    return false;
  Value *Pointer = emitAccessedPointer(S.Operands[1], Space, In);
  Value *Given = In.read(S.Operands[2], Bits, Name);
  if (!Pointer || !Given)
    return false;
  In.write(S.Operands[0],
           In.Builder.CreateAtomicRMW(
               *Operation, Pointer,
               In.convert(Given, typeNamed(Name, In.Builder)), Align(Bits / 8),
               AtomicOrdering::Monotonic,
               In.Builder.getContext().getOrInsertSyncScopeID("device")));
  return true;
}

bool isBarrier(const Statement &S) {
  return S.Name == "bar" || S.Name == "barrier";
}

/// Only a barrier for the whole block.
bool liftBarrier(const Statement &S, Frame &In) {
  const bool Reduces = S.has("red");
  if (!isBarrier(S) || S.has("warp") || S.has("cluster") ||
      !(Reduces || S.has("sync")) || S.Operands.size() != (Reduces ? 3 : 1))
    return false;
  std::string Name = "llvm.nvvm.barrier.cta.";
  Name += !Reduces       ? "sync"
          : S.has("and") ? "red.and"
          : S.has("or")  ? "red.or"
                         : "red.popc";
  Name += S.Name == "bar" || S.has("aligned") ? ".aligned.all" : ".all";
  SmallVector<Value *, 2> Arguments = {In.read(S.Operands[Reduces], 32)};
  if (Reduces)
    Arguments.push_back(In.read(S.Operands[2], 1));
  if (is_contained(Arguments, nullptr))
    return false;
  Value *Result =
      In.Builder.CreateIntrinsic(Intrinsic::lookupIntrinsicID(Name), Arguments);
  if (Reduces)
    In.write(S.Operands[0], Result);
  return true;
}

} // namespace

StringRef stateSpaceOf(const Statement &S) {
  for (const StringRef Modifier : S.Modifiers)
    if (is_contained({"global", "shared", "local", "const", "param"},
                     Modifier.split(':').first))
      return Modifier;
  return "";
}

bool liftArithmetic(const Statement &S, Frame &In) {
  if (S.Operands.size() < 2 || S.Modifiers.empty() ||
      !In.registerOf(S.Operands[0]))
    return false;
  const bool IsReal =
      S.Modifiers.back() == "f32" || S.Modifiers.back() == "f64";
  Value *Result = nullptr;
  if (S.Name == "cvta")
    Result = emitConvertedAddress(S, In);
  else if (IsReal && S.Name == "setp")
    Result = emitRealComparison(S, In);
  else if (IsReal && (S.Name == "mov" || S.Name == "selp"))
    Result = emitRealMove(S, In);
  else
    Result =
        emitIntegerResult(In.Builder, S, [&](const Operand &Op, unsigned Bits) {
          return In.read(Op, Bits);
        });
  if (Result)
    In.write(S.Operands[0], Result,
             S.Name == "cvt" && S.Modifiers[0].starts_with("s"));
  return Result != nullptr;
}

bool needsBranch(const Statement &S, const Frame &In) {
  // With a guard, the race checker would not know who has passed a barrier.
  return isBarrier(S) || isOfVariables(stateSpaceOf(S)) ||
         (In.Known.options().ExposesAllAccesses && PlainAccess::of(S, In));
}

bool liftEffect(const Statement &S, Frame &In) {
  return liftAccess(S, In) || liftAtomic(S, In) || liftBarrier(S, In);
}

} // namespace cudasan::ptx
