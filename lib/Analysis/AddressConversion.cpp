// Recognises the ways in which a pointer becomes an integer address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressConversion.h"

#include "PTX/Evaluator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

using Found = std::optional<AddressConversion>;

/// Unoptimised code passes every value through a variable.
Value *onlyValueOf(Value *Variable) {
  if (!isa<AllocaInst>(Variable))
    return nullptr;
  Value *Stored = nullptr;
  for (User *Use : Variable->users()) {
    if (isa<LoadInst, LifetimeIntrinsic>(Use))
      continue;
    auto *Store = dyn_cast<StoreInst>(Use);
    if (!Store || Store->getValueOperand() == Variable ||
        std::exchange(Stored, Store->getValueOperand()))
      return nullptr;
  }
  return Stored;
}

Value *stripCopies(Value *V) {
  constexpr unsigned MostSteps = 16;
  for (unsigned Step = 0; Step < MostSteps; ++Step) {
    Value *Inner = nullptr;
    if (auto *Load = dyn_cast<LoadInst>(V))
      Inner = onlyValueOf(Load->getPointerOperand());
    else if (isa<AddrSpaceCastInst, ZExtInst, SExtInst, TruncInst>(V))
      Inner = cast<Instruction>(V)->getOperand(0);
    if (!Inner ||
        Inner->getType()->isPointerTy() != V->getType()->isPointerTy() ||
        (V->getType()->isIntegerTy() &&
         V->getType()->getIntegerBitWidth() < 32))
      break;
    V = Inner;
  }
  return V;
}

/// One input, which passes through one `cvta.to` and any moves to the output.
Found ofInlinePTX(CallInst &Call, const InlineAsm &Asm) {
  if (Call.arg_size() != 1 || !Asm.getAsmString().contains("cvta"))
    return std::nullopt;
  const auto Body = expectedToOptional(ptx::parse(Asm.getAsmString()));
  if (!Body)
    return std::nullopt;

  SmallVector<unsigned, 2> Spaces;
  std::pair<uint64_t, StringRef> Holder = {1, ""};
  for (const ptx::Statement &S : *Body) {
    if (S.Is != ptx::Statement::Kind::Instruction)
      continue;
    const bool Moves = S.Name == "mov" ||
                       (S.Name == "cvt" && all_of(S.Modifiers, [](StringRef M) {
                          return is_contained({"u32", "u64", "s32", "s64"}, M);
                        }));
    if (!(Moves || (S.Name == "cvta" && S.has("to"))) || S.Guard ||
        S.Operands.size() != 2 ||
        Holder != std::pair(S.Operands[1].Value, S.Operands[1].Name))
      return std::nullopt;
    Holder = {S.Operands[0].Value, S.Operands[0].Name};
    Spaces.append(ptx::spacesOf(S));
  }
  Value *Pointer = Call.getArgOperand(0);
  match(Pointer, m_PtrToInt(m_Value(Pointer)));
  if (Spaces.size() != 1 || !Holder.second.empty() ||
      !Pointer->getType()->isPointerTy())
    return std::nullopt;
  return AddressConversion{Pointer, Spaces[0]};
}

Found trace(Value *Integer, unsigned CallDepth) {
  if (auto *Cast = dyn_cast<PtrToIntOperator>(Integer))
    return AddressConversion{Cast->getPointerOperand(),
                             Cast->getPointerAddressSpace()};
  auto *Call = dyn_cast<CallInst>(Integer);
  if (!Call || !Call->getType()->isIntegerTy())
    return std::nullopt;
  if (auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return ofInlinePTX(*Call, *Asm);

  Function *Callee = Call->getCalledFunction();
  if (!CallDepth || !Callee || Callee->empty() || Callee->isInterposable())
    return std::nullopt;
  auto *Return = dyn_cast<ReturnInst>(Callee->front().getTerminator());
  const Found Inner =
      Return ? trace(stripCopies(Return->getReturnValue()), CallDepth - 1)
             : std::nullopt;
  auto *Parameter =
      Inner ? dyn_cast<Argument>(stripCopies(Inner->Pointer)) : nullptr;
  if (!Inner || !Parameter || Parameter->hasByValAttr())
    return std::nullopt;
  return AddressConversion{Call->getArgOperand(Parameter->getArgNo()),
                           Inner->Space};
}

} // namespace

Found AddressConversion::of(Value *Integer) {
  return trace(Integer, /*CallDepth=*/6);
}

} // namespace cudasan
