// The registers and variables of the function that is being lifted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Frame.h"

#include "PTX/Integers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace cudasan::ptx {

Constant *constantOf(const Operand &Op, IntegerType *Wanted, StringRef As) {
  const unsigned Bits = Wanted->getBitWidth();
  if (Op.Is == Operand::Kind::Integer)
    return ConstantInt::get(Wanted,
                            Bits == 1 ? APInt(1, Op.Value != 0)
                                      : APInt(64, Op.Value).sextOrTrunc(Bits));
  const bool IsSingle = Op.Is == Operand::Kind::Float32;
  if (!IsSingle && Op.Is != Operand::Kind::Float64)
    return nullptr;
  APFloat Real(IsSingle ? APFloat::IEEEsingle() : APFloat::IEEEdouble(),
               APInt(64, Op.Value).trunc(IsSingle ? 32 : 64));
  if (bool Ignored = false; As == (IsSingle ? "f64" : "f32"))
    Real.convert(IsSingle ? APFloat::IEEEdouble() : APFloat::IEEEsingle(),
                 RoundingMode::NearestTiesToEven, &Ignored);
  const APInt Pattern = Real.bitcastToAPInt();
  return Pattern.getBitWidth() == Bits ? ConstantInt::get(Wanted, Pattern)
                                       : nullptr;
}

Frame::Frame(const Symbols::Definition &Of, Symbols &Known)
    : Of(Of), Known(Known),
      Builder(BasicBlock::Create(Of.Lifted->getContext(), "", Of.Lifted)),
      Scopes(1) {}

void Frame::closeScope() {
  assert(Scopes.size() > 1 && "the body's braces were matched");
  Scopes.pop_back();
}

AllocaInst *Frame::addLocal(Type *Held, Align Alignment) {
  return new AllocaInst(Held, 0, nullptr, Alignment, "",
                        Of.Lifted->getEntryBlock().begin());
}

void Frame::declareRegisters(const Statement &S) {
  const StringRef Name = S.Modifiers.back();
  if (S.Modifiers.size() > 1 || !bitsOfType(Name))
    return Known.fail("it declares " + S.Name + " as a vector register");
  Type *Held = Name == "f32"   ? Builder.getFloatTy()
               : Name == "f64" ? Builder.getDoubleTy()
                               : Builder.getIntNTy(bitsOfType(Name));
  // A name and a family of names may be spelt alike.
  Scopes.back().Declared[(S.Name + (S.Count ? "<" : "")).str()] = {Held,
                                                                   S.Count};
}

void Frame::bind(StringRef Name, Value *To, StringRef Space) {
  Scopes.back().Variables[Name] = {To, Space};
}

void Frame::declare(const Variable &V) {
  if (V.Space == "reg") {
    Scopes.back().Declared[V.Name] = {Builder.getIntNTy(bitsOfType(V.Type)), 0};
  } else if (V.Space == "local" || V.Space == "param") {
    bind(V.Name, addLocal(typeOf(V, Builder.getContext()), V.Alignment),
         V.Space);
  } else if (GlobalVariable *Global = Known.variable({Of.In, &Known.keep(V)})) {
    bind(V.Name, Global, V.Space);
  }
}

AllocaInst *Frame::findRegister(StringRef Name) {
  for (Scope &In : reverse(Scopes)) {
    if (AllocaInst *Made = In.Registers.lookup(Name))
      return Made;
    Type *Held = In.Declared.lookup(Name).first;
    // The family `%r1<20>` has `%r112` too.
    for (size_t Length = Name.size();
         !Held && Length && isDigit(Name[Length - 1]);) {
      const auto [Member, Count] =
          In.Declared.lookup((Name.take_front(--Length) + "<").str());
      if (unsigned Index = 0;
          to_integer(Name.substr(Length), Index, 10) && Index < Count)
        Held = Member;
    }
    if (Held)
      return In.Registers[Name] =
                 Registers.emplace_back(addLocal(Held, Align(1)));
    if (In.Variables.contains(Name))
      break;
  }
  return nullptr;
}

AllocaInst *Frame::registerOf(const Operand &Op) {
  return Op.Is == Operand::Kind::Name ? findRegister(Op.Name) : nullptr;
}

std::optional<unsigned> Frame::spaceNamed(StringRef Space) const {
  if (Space.starts_with("param"))
    return Of.Source->IsKernel ? ADDRESS_SPACE_GENERIC : ADDRESS_SPACE_LOCAL;
  return addressSpaceOf(Space);
}

Value *Frame::findParameter(StringRef Name) {
  for (const Scope &In : reverse(Scopes))
    if (const auto [Pointer, Space] = In.Variables.lookup(Name); Pointer)
      return Space == "param" ? Pointer : nullptr;
  return nullptr;
}

Value *Frame::findVariable(StringRef Name) {
  auto InSpace = [&](Value *Pointer, StringRef Space) {
    return Builder.CreateAddrSpaceCast(Pointer,
                                       Builder.getPtrTy(*spaceNamed(Space)));
  };
  for (const Scope &In : reverse(Scopes))
    if (const auto [Pointer, Space] = In.Variables.lookup(Name); Pointer)
      return InSpace(Pointer, Space);
  const Symbols::Symbol Found = findSymbol(Name);
  GlobalVariable *Global = Found.Data ? Known.variable(Found) : nullptr;
  return Global ? InSpace(Global, Found.Data->Space) : nullptr;
}

Value *Frame::addressAsInteger(Value *Pointer) {
  // As a constant expression, it would swallow the arithmetic that follows.
  return Builder.Insert(new PtrToIntInst(Pointer, Builder.getInt64Ty()));
}

Value *Frame::convert(Value *V, Type *To, bool IsSigned) {
  auto IntegerLike = [&](Type *T) {
    return Builder.getIntNTy(T->isPointerTy() ? 64
                                              : T->getPrimitiveSizeInBits());
  };
  if (V->getType() == To)
    return V;
  V = V->getType()->isPointerTy()
          ? addressAsInteger(V)
          : Builder.CreateBitCast(V, IntegerLike(V->getType()));
  return Builder.CreateBitOrPointerCast(
      Builder.CreateIntCast(V, IntegerLike(To), IsSigned), To);
}

Value *Frame::readName(StringRef Name) {
  if (AllocaInst *Register = findRegister(Name))
    return Builder.CreateLoad(Register->getAllocatedType(), Register);
  if (Value *Pointer = findVariable(Name))
    return Pointer;
  if (const Symbols::Symbol Found = findSymbol(Name); Found.Code)
    return Known.addressOf(Found, Builder);
  if (Name == "WARP_SZ")
    return Builder.getInt32(32);
  // The passes reason about these. Any other is read by inline PTX.
  const auto [Register, Part] = Name.split('.');
  if ((is_contained({"%tid", "%ntid", "%ctaid", "%nctaid"}, Register) &&
       is_contained({"x", "y", "z"}, Part)) ||
      Name == "%laneid" || Name == "%dynamic_smem_size")
    return Builder.CreateIntrinsic(
        Intrinsic::lookupIntrinsicID(
            ("llvm.nvvm.read.ptx.sreg." + Name.drop_front()).str()),
        {});
  return nullptr;
}

Value *Frame::read(const Operand &Op, unsigned Bits, StringRef As) {
  IntegerType *Wanted = Builder.getIntNTy(Bits);
  if (Op.Is == Operand::Kind::Sum) {
    const auto Operation = binaryOperation(Op.Name);
    Value *Left = read(Op.Parts[0], Bits);
    return Operation
               ? emitBinary(Builder, *Operation, Left, read(Op.Parts[1], Bits))
               : nullptr;
  }
  if (Op.Is != Operand::Kind::Name)
    return constantOf(Op, Wanted, As);
  Value *V = readName(Op.Name);
  if (V)
    V = convert(V, Wanted);
  return V && Op.Negated ? Builder.CreateNot(V) : V;
}

Value *Frame::pointer(const Operand &Op, unsigned Space) {
  if (Op.Is == Operand::Kind::Address)
    return Op.Parts.size() == 1 ? pointer(Op.Parts[0], Space) : nullptr;
  if (Op.Is == Operand::Kind::Sum && Op.Name == "+" &&
      Op.Parts[1].Is == Operand::Kind::Integer) {
    // The offset has 32 bits, with a sign.
    Value *Base = pointer(Op.Parts[0], Space);
    return Base ? Builder.CreatePtrAdd(Base, Builder.getInt64(SignExtend64<32>(
                                                 Op.Parts[1].Value)))
                : nullptr;
  }
  Type *Wanted = Builder.getPtrTy(Space);
  AllocaInst *Register = registerOf(Op);
  if (Value *Named = !Register && Op.Is == Operand::Kind::Name
                         ? findVariable(Op.Name)
                         : nullptr) {
    const unsigned Own = Named->getType()->getPointerAddressSpace();
    return Own == Space || !Space ? Builder.CreateAddrSpaceCast(Named, Wanted)
                                  : nullptr;
  }
  if (!Space && Register &&
      Register->getAllocatedType()->getPrimitiveSizeInBits() < 64)
    Known.fail("it has a 32-bit address of global or constant memory");
  Value *Address = read(Op, 64);
  return Address ? Builder.CreateIntToPtr(Address, Wanted) : nullptr;
}

void Frame::write(const Operand &To, Value *V, bool IsSigned) {
  if (To.Is == Operand::Kind::Sink)
    return;
  AllocaInst *Register = registerOf(To);
  if (!Register)
    return Known.fail("it writes to '" + To.Name + "', which is no register");
  Type *Held = Register->getAllocatedType();
  V = convert(V, Held, IsSigned);
  if (Guard)
    V = Builder.CreateSelect(Guard, V, Builder.CreateLoad(Held, Register));
  Builder.CreateStore(V, Register);
}

void Frame::promote() {
  Function &F = *Of.Lifted;
  removeUnreachableBlocks(F);
  FunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  // SROA would do this too, but in far more time.
  PromoteMemToReg(Registers, Analyses.getResult<DominatorTreeAnalysis>(F));
  SROAPass(SROAOptions::PreserveCFG).run(F, Analyses);
}

} // namespace cudasan::ptx
