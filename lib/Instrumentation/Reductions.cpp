// Keeps an atomic whose result is unused from waiting for that result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Reductions.h"

#include "Analysis/PointerBase.h"
#include "Analysis/Synchronization.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Up to the width of its type. Empty if PTX has no such reduction.
StringRef operationOf(const AtomicRMWInst &Atomic) {
  switch (Atomic.getOperation()) {
  case AtomicRMWInst::Add:
    return "add.u";
  case AtomicRMWInst::FAdd:
    return "add.f";
  case AtomicRMWInst::And:
    return "and.b";
  case AtomicRMWInst::Or:
    return "or.b";
  case AtomicRMWInst::Xor:
    return "xor.b";
  case AtomicRMWInst::Min:
    return "min.s";
  case AtomicRMWInst::Max:
    return "max.s";
  case AtomicRMWInst::UMin:
    return "min.u";
  case AtomicRMWInst::UMax:
    return "max.u";
  default:
    return "";
  }
}

/// Empty for a type that is not a word or two.
StringRef constraintOf(const Type &Operand) {
  return Operand.isIntegerTy(32)   ? "r"
         : Operand.isIntegerTy(64) ? "l"
         : Operand.isFloatTy()     ? "f"
         : Operand.isDoubleTy()    ? "d"
                                   : "";
}

/// With a fence of its own, the plain build waits for the result too.
bool hasFence(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    return Synchronization::of(I).does(abi::ReleasesToBlock);
  });
}

} // namespace

void spellReductions(Function &F) {
  SmallVector<AtomicRMWInst *> Unused;
  for (Instruction &I : instructions(F))
    if (auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
        Atomic && Atomic->use_empty() && isRelaxedAtomic(I) &&
        !operationOf(*Atomic).empty() &&
        !constraintOf(*Atomic->getType()).empty() &&
        kernelArgumentBehind(Atomic->getPointerOperand()))
      Unused.push_back(Atomic);
  if (Unused.empty() || F.hasOptNone() || hasFence(F))
    return;

  for (AtomicRMWInst *Atomic : Unused) {
    IRBuilder<> Builder(Atomic);
    Type *Operand = Atomic->getType();
    Value *Address = Builder.CreateAddrSpaceCast(
        Atomic->getPointerOperand(),
        Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
    Builder.CreateCall(
        InlineAsm::get(
            FunctionType::get(Builder.getVoidTy(),
                              {Address->getType(), Operand}, false),
            formatv("red.global.{0}{1} [$0], $1;", operationOf(*Atomic),
                    Operand->getPrimitiveSizeInBits().getFixedValue())
                .str(),
            ("l," + constraintOf(*Operand) + ",~{memory}").str(),
            /*hasSideEffects=*/true),
        {Address, Atomic->getValOperand()});
    Atomic->eraseFromParent();
  }
}

} // namespace cudasan
