// Keeps a statement's operands and registers in stack slots.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Registers.h"

#include "CPU/Core/RunningThread.h"
#include "TranslatePTX.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan::cpu {

/// Names a global that stands for a register which outlasts its statement.
static constexpr StringLiteral LastingPrefix = "cudasan.register.";
static constexpr unsigned MostRegistersInRange = 1 << 16;

static bool isSharedPointer(Type *T) {
  return T->isPointerTy() &&
         is_contained<unsigned>({NVPTXAS::ADDRESS_SPACE_SHARED,
                                 NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER},
                                T->getPointerAddressSpace());
}

static unsigned widthOf(Type *T) {
  return T->isPointerTy() ? 64 : T->getPrimitiveSizeInBits().getFixedValue();
}

/// 0 where the operand's type alone decides.
static unsigned widthOfConstraint(StringRef Code) {
  return StringSwitch<unsigned>(Code)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Cases({"l", "d", "n", "i"}, 64)
      .Case("q", 128)
      .Default(0);
}

static Value *toBits(IRBuilderBase &Builder, Value *V, bool IsMemory) {
  Type *T = V->getType();
  if (!T->isPointerTy())
    return Builder.CreateBitCast(V, Builder.getIntNTy(widthOf(T)));
  V = Builder.CreateAddrSpaceCast(V, Builder.getPtrTy());
  return isSharedPointer(T) && !IsMemory
             ? emitSharedAddress(Builder, V)
             : Builder.CreatePtrToInt(V, Builder.getInt64Ty());
}

static Value *fromBits(IRBuilderBase &Builder, Value *Bits, Type *T) {
  Bits = Builder.CreateTrunc(Bits, Builder.getIntNTy(widthOf(T)));
  if (!T->isPointerTy())
    return Builder.CreateBitCast(Bits, T);
  return Builder.CreateAddrSpaceCast(
      isSharedPointer(T) ? emitSharedPointer(Builder, Bits)
                         : Builder.CreateIntToPtr(Bits, Builder.getPtrTy()),
      T);
}

static Type *resultType(Function &F, unsigned Index) {
  Type *Result = F.getReturnType();
  return Result->isStructTy() ? Result->getStructElementType(Index) : Result;
}

bool Registers::hasSideEffects() const { return Statement.hasSideEffects(); }

Register Registers::makeLocal(unsigned Bits) {
  BasicBlock &Entry = Function.getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.begin());
  IntegerType *Type = Builder.getIntNTy(Bits);
  Value *Slot = Builder.CreateAlloca(Type);
  // Reading a register that nothing wrote is harmless on a GPU.
  Builder.CreateStore(Constant::getNullValue(Type), Slot);
  return {Slot, Type};
}

/// Of the widest kind, since functions may declare one name in different ways.
Register Registers::makeLasting(StringRef Name) {
  IntegerType *Type = Type::getInt128Ty(Function.getContext());
  return {Function.getParent()->getOrInsertGlobal((LastingPrefix + Name).str(),
                                                  Type),
          Type};
}

Register Registers::carry() { return makeLasting("CC.CF"); }

Error Registers::bindArguments(IRBuilderBase &Builder) {
  Argument *Next = Function.arg_begin();
  for (const InlineAsm::ConstraintInfo &Info : Statement.ParseConstraints()) {
    if (Info.Type == InlineAsm::isClobber)
      continue;
    StringRef Code = Info.Codes.empty() ? "" : StringRef(Info.Codes.front());
    if (Info.Type == InlineAsm::isLabel)
      return createStringError("asm goto");
    if (Info.isIndirect && !is_contained(Info.Codes, "m") &&
        !Statement.getAsmString().trim().empty())
      return createStringError("a structure as an operand of inline PTX");

    Value *Given = Info.hasArg() ? Next++ : nullptr;
    unsigned Bits = widthOf(Given ? Given->getType()
                                  : resultType(Function, Results.size()));
    if (Bits == 0)
      return createStringError("a structure as an operand of inline PTX");

    unsigned Tied;
    Register Bound = !Code.getAsInteger(10, Tied) && Tied < Arguments.size()
                         ? Arguments[Tied]
                         : makeLocal(std::max(Bits, widthOfConstraint(Code)));
    Bound.IsMemory = Info.isIndirect;
    Arguments.push_back(Bound);
    if (!Given) {
      Results.push_back(Bound);
      continue;
    }
    // LLVM prints a constant operand as a signed number.
    bool IsConstant = Code == "n" || Code == "i";
    Builder.CreateStore(
        Builder.CreateIntCast(toBits(Builder, Given, Bound.IsMemory),
                              Bound.Type, IsConstant),
        Bound.Slot);
  }
  return Error::success();
}

void Registers::emitReturn(IRBuilderBase &Builder) {
  SmallVector<Value *> Values;
  for (auto [Index, Result] : enumerate(Results))
    Values.push_back(fromBits(Builder,
                              Builder.CreateLoad(Result.Type, Result.Slot),
                              resultType(Function, Index)));
  if (Values.empty())
    Builder.CreateRetVoid();
  else if (Function.getReturnType()->isStructTy())
    Builder.CreateAggregateRet(Values.data(), Values.size());
  else
    Builder.CreateRet(Values.front());
}

Error Registers::openScope(ArrayRef<ptx::Statement> Rest) {
  Scope &Opened = Scopes.emplace_back();
  int Depth = 0;
  for (const ptx::Statement &Each : Rest) {
    Depth += (Each.Is == ptx::Statement::Kind::OpenScope) -
             (Each.Is == ptx::Statement::Kind::CloseScope);
    if (Depth < 0)
      break;
    if (Depth > 0 || Each.Is != ptx::Statement::Kind::Label)
      continue;
    BasicBlock *&Block = Opened.Labels[Each.Name];
    if (Block)
      return createStringError("a PTX label that is placed twice (" +
                               Each.Name + ")");
    Block = BasicBlock::Create(Function.getContext(), "", &Function);
  }
  return Error::success();
}

Error Registers::declare(const ptx::Statement &Declaration) {
  unsigned Bits = Declaration.Modifiers.size() == 1
                      ? ptx::bitsOfType(Declaration.Modifiers.front())
                      : 0;
  if (Bits == 0 || Declaration.Count > MostRegistersInRange)
    return createStringError("this kind of PTX register (" + Declaration.Name +
                             ")");
  auto Add = [&](const std::string &Name) {
    // Outside braces, a declaration also serves the statements that follow.
    Scopes.back().Registers[Name] =
        depth() == 1 ? makeLasting(Name) : makeLocal(Bits);
  };
  if (Declaration.Count == 0)
    Add(Declaration.Name.str());
  for (unsigned Index = 0; Index < Declaration.Count; ++Index)
    Add((Declaration.Name + Twine(Index)).str());
  return Error::success();
}

Register Registers::find(const ptx::Operand &Operand) {
  if (Operand.Is == ptx::Operand::Kind::Argument)
    return Operand.Value < Arguments.size() ? Arguments[Operand.Value]
                                            : Register();
  if (Operand.Is != ptx::Operand::Kind::Name)
    return {};
  for (const Scope &Each : reverse(Scopes))
    if (Register Found = Each.Registers.lookup(Operand.Name); Found.Slot)
      return Found;
  if (Function.getParent()->getNamedGlobal(
          (LastingPrefix + Operand.Name).str()))
    return makeLasting(Operand.Name);
  return {};
}

BasicBlock *Registers::findLabel(StringRef Name) const {
  for (const Scope &Each : reverse(Scopes))
    if (BasicBlock *Found = Each.Labels.lookup(Name))
      return Found;
  return nullptr;
}

void placeLastingRegisters(Module &M) {
  for (GlobalVariable &Lasting : make_early_inc_range(M.globals())) {
    if (!Lasting.getName().starts_with(LastingPrefix))
      continue;
    SmallDenseMap<Function *, Value *> Slots;
    for (Use &Access : make_early_inc_range(Lasting.uses())) {
      Function *F = cast<Instruction>(Access.getUser())->getFunction();
      Value *&Slot = Slots[F];
      if (!Slot) {
        IRBuilder<> Builder(&F->getEntryBlock(), F->getEntryBlock().begin());
        Slot = Builder.CreateAlloca(Lasting.getValueType());
        Builder.CreateStore(Constant::getNullValue(Lasting.getValueType()),
                            Slot);
      }
      Access.set(Slot);
    }
    Lasting.eraseFromParent();
  }
}

} // namespace cudasan::cpu
