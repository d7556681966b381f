// Where IR leaves a result undefined or to the back end, picks the GPU's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Instrumentation/Core/ProductFusion.h"
#include "Lowering.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

/// A GPU does not trap: by zero, the quotient and the remainder are all ones.
Value *emitDivision(IRBuilderBase &Builder, Instruction::BinaryOps Opcode,
                    Value *Dividend, Value *Divisor) {
  Type *Integer = Divisor->getType();
  Constant *AllOnes = Constant::getAllOnesValue(Integer);
  Value *ByZero = Builder.CreateIsNull(Divisor);
  Value *Traps = ByZero;
  if (Opcode == Instruction::SDiv || Opcode == Instruction::SRem) {
    Constant *Lowest = ConstantInt::get(
        Integer, APInt::getSignedMinValue(Integer->getScalarSizeInBits()));
    Traps = Builder.CreateOr(
        ByZero, Builder.CreateAnd(Builder.CreateICmpEQ(Divisor, AllOnes),
                                  Builder.CreateICmpEQ(Dividend, Lowest)));
  }
  Value *Safe =
      Builder.CreateSelect(Traps, ConstantInt::get(Integer, 1), Divisor);
  return Builder.CreateSelect(ByZero, AllOnes,
                              Builder.CreateBinOp(Opcode, Dividend, Safe));
}

/// A GPU shifts every bit out, where the host would wrap the distance. Code
/// such as `(1u << n) - 1` relies on it.
Value *emitShift(IRBuilderBase &Builder, Instruction::BinaryOps Opcode,
                 Value *Shifted, Value *Distance) {
  Type *Integer = Shifted->getType();
  Constant *Most =
      ConstantInt::get(Integer, Integer->getScalarSizeInBits() - 1);
  Value *Beyond = Opcode == Instruction::AShr
                      ? Builder.CreateAShr(Shifted, Most)
                      : Constant::getNullValue(Integer);
  return Builder.CreateSelect(Builder.CreateICmpUGT(Distance, Most), Beyond,
                              Builder.CreateBinOp(Opcode, Shifted, Distance));
}

Value *emitDefined(IRBuilderBase &Builder, Instruction &I) {
  auto *Binary = dyn_cast<BinaryOperator>(&I);
  if (!Binary || !(I.isIntDivRem() || I.isShift()))
    return nullptr;
  if (auto *Known = dyn_cast<ConstantInt>(I.getOperand(1));
      Known && Known->getValue().isStrictlyPositive() &&
      (!I.isShift() || Known->getValue().ult(Known->getBitWidth())))
    return nullptr;
  return (I.isShift() ? emitShift : emitDivision)(
      Builder, Binary->getOpcode(), I.getOperand(0), I.getOperand(1));
}

} // namespace

void matchGpuArithmetic(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    IRBuilder<> Builder(&I);
    if (Value *Defined = emitDefined(Builder, I)) {
      I.replaceAllUsesWith(Defined);
      I.eraseFromParent();
    }
  }
  // The host's back end would fuse fewer products, and other ones.
  if (!F.hasOptNone())
    for (BasicBlock &Block : F)
      fuseProductsAcross(Block, [](Instruction &) { return true; });
}

} // namespace cudasan::cpu
