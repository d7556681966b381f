// What an atomic read-modify-write does to its word.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AtomicUpdate.h"

#include "PTX/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cudasan {
namespace {

using UpdateKind = AtomicUpdate::Kind;

/// From the words of a PTX instruction, an intrinsic or an LLVM operation.
UpdateKind kindAmong(ArrayRef<StringRef> Words) {
  UpdateKind Found = UpdateKind::Other;
  for (const StringRef Word : Words)
    Found = StringSwitch<UpdateKind>(Word)
                .Case("cas", UpdateKind::Swap)
                .Cases({"exch", "xchg"}, UpdateKind::Exchange)
                .Cases({"min", "max", "umin", "umax", "fmin", "fmax"},
                       UpdateKind::MinOrMax)
                .Case("and", UpdateKind::And)
                .Case("or", UpdateKind::Or)
                .Case("xor", UpdateKind::Xor)
                .Cases({"add", "sub"}, UpdateKind::Add)
                .Default(Found);
  return Found;
}

std::optional<AtomicUpdate> updateInPTX(CallBase &Call, StringRef Text) {
  const auto Body = Text.contains("atom") || Text.contains("red")
                        ? expectedToOptional(ptx::parse(Text))
                        : std::nullopt;
  if (!Body)
    return std::nullopt;
  const auto IsUpdate = [](const ptx::Statement &S) {
    return S.Is == ptx::Statement::Kind::Instruction &&
           (S.Name == "atom" || S.Name == "red");
  };
  const auto First = find_if(*Body, IsUpdate);
  if (First == Body->end())
    return std::nullopt;
  AtomicUpdate Update = {kindAmong(First->Modifiers)};

  // `atom d, [a], b {, c}` and `red [a], b`.
  const size_t Index = First->Name == "atom" ? 2 : 1;
  const bool IsSwap = Update.Is == UpdateKind::Swap;
  const auto Type = find_if(First->Modifiers, ptx::bitsOfType);
  if (count_if(*Body, IsUpdate) > 1 || Type == First->Modifiers.end() ||
      (Type->contains('f') && !Type->ends_with("16x2")) ||
      First->Operands.size() <= Index + IsSwap)
    return Update;
  auto *Word = IntegerType::get(Call.getContext(), ptx::bitsOfType(*Type));
  Update.Given = ptx::valueOf(First->Operands[Index + IsSwap], Call, Word);
  if (IsSwap)
    Update.Expected = ptx::valueOf(First->Operands[Index], Call, Word);
  return Update;
}

} // namespace

std::optional<AtomicUpdate> AtomicUpdate::of(Instruction &I) {
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return {{Kind::Swap, Swap->getNewValOperand(), Swap->getCompareOperand()}};
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return {{kindAmong(AtomicRMWInst::getOperationName(Update->getOperation())),
             Update->getValOperand()}};
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return std::nullopt;
  if (auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return updateInPTX(*Call, Asm->getAsmString());
  const StringRef Name = Call->getCalledOperand()->getName();
  if (!Name.starts_with("llvm.nvvm.atomic."))
    return std::nullopt;
  const Kind Is = kindAmong(to_vector(split(Name, '.')));
  return {{Is, Call->getArgOperand(Call->arg_size() - 1),
           Is == Kind::Swap ? Call->getArgOperand(1) : nullptr}};
}

Value *AtomicUpdate::emitChangedBits(IRBuilderBase &Builder) const {
  if (!Given || !Given->getType()->isIntegerTy())
    return nullptr;
  if (Is == Kind::Swap)
    return Expected ? Builder.CreateXor(Given, Expected) : nullptr;
  if (Is == Kind::And)
    return Builder.CreateNot(Given);
  // A carry out of a field, or a borrow, would be the program's own mistake.
  if (Is == Kind::Add)
    return Builder.CreateSelect(Builder.CreateIsNeg(Given),
                                Builder.CreateNeg(Given), Given);
  return Is == Kind::Or || Is == Kind::Xor ? Given : nullptr;
}

bool isCompareAndSwap(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I);
      Call &&
      Call->getCalledOperand()->getName().contains_insensitive("atomicCAS"))
    return true;
  const std::optional<AtomicUpdate> Update = AtomicUpdate::of(I);
  return Update && Update->Is == AtomicUpdate::Kind::Swap;
}

} // namespace cudasan
