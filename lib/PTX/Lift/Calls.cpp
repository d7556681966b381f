// Lifts calls, and the passing of parameters and results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Calls.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

Operand named(StringRef Name) {
  Operand Op;
  Op.Is = Operand::Kind::Name;
  Op.Name = Name;
  return Op;
}

/// Of a `.param` variable that was declared for a call, or a register.
uint64_t sizeOf(const Operand &Op, Frame &In) {
  auto *Local = dyn_cast_or_null<AllocaInst>(In.findParameter(Op.Name));
  if (!Local)
    Local = In.registerOf(Op);
  return Local ? Local->getDataLayout()
                     .getTypeStoreSize(Local->getAllocatedType())
                     .getFixedValue()
               : 0;
}

Value *emitValueOf(const Operand &Op, Type *Wanted, Frame &In) {
  if (Value *Parameter = In.findParameter(Op.Name))
    return In.convert(In.Builder.CreateLoad(Wanted->isPointerTy()
                                                ? In.Builder.getInt64Ty()
                                                : Wanted,
                                            Parameter),
                      Wanted);
  Value *V = Wanted->isArrayTy() ? nullptr : In.read(Op, 64);
  return V ? In.convert(V, Wanted) : nullptr;
}

void assign(const Operand &To, Value *V, Frame &In) {
  if (V->getType()->isPointerTy())
    V = In.addressAsInteger(V);
  if (Value *Parameter = In.findParameter(To.Name))
    In.Builder.CreateStore(V, Parameter);
  else if (V->getType()->isArrayTy())
    In.Known.fail("it takes a struct in a register");
  else
    In.write(To, V);
}

/// `call (result), callee, (arguments), prototype`, of which only the callee is
/// required.
struct CallOperands {
  explicit CallOperands(ArrayRef<Operand> All) {
    if (!All.empty() && All[0].Is == Operand::Kind::Vector) {
      Result = All[0].Parts.empty() ? nullptr : All[0].Parts.data();
      All = All.drop_front();
    }
    if (!All.empty())
      Callee = All[0];
    if (All.size() > 1)
      Arguments = All[1].Parts;
  }

  bool suit(const Routine &F, Frame &In) const {
    return F.Parameters.size() == Arguments.size() &&
           (Result ? sizeOf(*Result, In) : 0) ==
               (F.Result ? F.Result->size() : 0) &&
           all_of(zip_equal(F.Parameters, Arguments), [&](const auto &Pair) {
             return std::get<0>(Pair).size() == sizeOf(std::get<1>(Pair), In);
           });
  }

  const Operand *Result = nullptr;
  Operand Callee;
  ArrayRef<Operand> Arguments;
};

void emitCall(const Symbols::Symbol &Target, const CallOperands &Call,
              Frame &In) {
  Function *Callee = In.Known.function(Target);
  if (!Callee)
    return;
  SmallVector<Value *> Arguments;
  for (const auto &[Given, Arg] : zip(Call.Arguments, Callee->args()))
    Arguments.push_back(Arg.hasByValAttr()
                            ? In.findParameter(Given.Name)
                            : emitValueOf(Given, Arg.getType(), In));
  if (Target.Code->IsKernel || Call.Arguments.size() != Callee->arg_size() ||
      is_contained(Arguments, nullptr) ||
      (Call.Result && Callee->getReturnType()->isVoidTy()))
    return In.Known.fail("its call of " + demangle(Target.Code->Name) +
                         " does not suit that function");
  CallInst *Made = In.Builder.CreateCall(Callee, Arguments);
  Made->setAttributes(
      Callee->getAttributes().removeFnAttributes(Made->getContext()));
  // Inlining would change which products ptxas fuses, and what is one barrier.
  Made->setIsNoInline();
  if (Call.Result)
    assign(*Call.Result, Made, In);
}

} // namespace

void takeParameters(Frame &In) {
  const Routine &Source = *In.Of.Source;
  for (const auto &[V, Arg] :
       zip_equal(Source.Parameters, In.Of.Lifted->args())) {
    if (Arg.hasByValAttr()) {
      In.bind(V.Name, &Arg, "param");
      continue;
    }
    In.declare(V);
    assign(named(V.Name), &Arg, In);
  }
  if (Source.Result)
    In.declare(*Source.Result);
}

void emitReturn(Frame &In) {
  const std::optional<Variable> &Result = In.Of.Source->Result;
  if (!Result)
    In.Builder.CreateRetVoid();
  else if (Value *V = emitValueOf(named(Result->Name),
                                  In.Of.Lifted->getReturnType(), In))
    In.Builder.CreateRet(V);
  else
    In.Known.fail("it returns a struct in a register");
}

void liftCall(const Statement &S, Frame &In) {
  const CallOperands Call(S.Operands);
  if (!In.registerOf(Call.Callee)) {
    const Symbols::Symbol Target = In.findSymbol(Call.Callee.Name);
    return Target.Code ? emitCall(Target, Call, In)
                       : In.Known.fail("it calls '" + Call.Callee.Name +
                                       "', which is not declared");
  }
  IRBuilderBase &Builder = In.Builder;
  auto NewBlock = [&] {
    return BasicBlock::Create(Builder.getContext(), "", In.Of.Lifted);
  };
  Value *Pointer = In.read(Call.Callee, 64);
  BasicBlock *After = NewBlock();
  for (const Symbols::Symbol &Candidate : In.Known.addressTaken()) {
    // Such as __cxa_pure_virtual, which only traps.
    if (!Call.suit(*Candidate.Code, In) ||
        Candidate.Code->Name.starts_with("__cxa_"))
      continue;
    BasicBlock *Match = NewBlock(), *Next = NewBlock();
    Builder.CreateCondBr(
        Builder.CreateICmpEQ(Pointer, In.Known.addressOf(Candidate, Builder)),
        Match, Next);
    Builder.SetInsertPoint(Match);
    emitCall(Candidate, Call, In);
    Builder.CreateBr(After);
    Builder.SetInsertPoint(Next);
  }
  Builder.CreateIntrinsic(Intrinsic::trap, {});
  Builder.CreateUnreachable();
  Builder.SetInsertPoint(After);
}

} // namespace cudasan::ptx
