// Has host code tell the runtime when it computes with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostReads.h"

#include "Instrumentation/Core/HostHook.h"
#include "Instrumentation/Core/HostSpeculation.h"
#include "cudasan/ABI/Values.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Whether \p I certainly needs all of each operand. Shifts and masks may only
/// move a struct's padding, and `a && b` may have been computed whatever `a`
/// is.
bool computes(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->doesNotAccessMemory();
  return (isa<BinaryOperator>(I) && !I.isShift() &&
          (!I.isBitwiseLogicOp() || I.getOpcode() == Instruction::Xor)) ||
         isa<CmpInst, UnaryOperator, SExtInst, SIToFPInst, UIToFPInst,
             FPExtInst, FPTruncInst, FPToSIInst, FPToUIInst>(I);
}

/// Whether the function that \p Call names prints its argument, or is of libm.
bool usesArgument(const CallBase &Call) {
  const StringRef Name = Call.getCalledOperand()->getName();
  return Call.getFunctionType()->isVarArg() || Call.doesNotAccessMemory() ||
         Name.starts_with("_ZNSo");
}

/// An instruction that runs only if the program needs a result of \p Value. The
/// optimiser computes more than that, and discards some by a choice.
Instruction *certainUseOf(Instruction &Value, bool IsComputed,
                          unsigned &Budget) {
  for (Use &U : Value.uses()) {
    if (!Budget)
      break;
    --Budget;
    auto *By = cast<Instruction>(U.getUser());
    auto *Call = dyn_cast<CallBase>(By);
    // As `ok &= a[i] == b[i]` does, in each round of a loop.
    const bool Gathers = IsComputed && By->isBitwiseLogicOp() &&
                         isa<PHINode>(By->getOperand(!U.getOperandNo()));
    if (const bool Computes = computes(*By);
        Computes || Gathers || isa<ZExtInst>(By) ||
        (isa<SelectInst>(By) && !U.getOperandNo() &&
         !By->getType()->isIntOrIntVectorTy(1))) {
      if (Instruction *Found =
              certainUseOf(*By, IsComputed || Computes, Budget))
        return Found;
    } else if (auto *Phi = dyn_cast<PHINode>(By)) {
      BasicBlock *From = Phi->getIncomingBlock(U);
      if (IsComputed &&
          (From->getSingleSuccessor() || From == Phi->getParent()))
        return From->getTerminator();
    } else if (isa<SwitchInst>(By) ||
               (IsComputed
                    ? isa<StoreInst, BranchInst, ReturnInst, CallBase>(By)
                    : Call && usesArgument(*Call))) {
      return By;
    }
  }
  return nullptr;
}

/// Where \p Load is to be checked; null for nowhere.
Instruction *placeOfCheck(LoadInst &Load) {
  const unsigned Bits =
      Load.getType()->getScalarType()->getPrimitiveSizeInBits();
  unsigned Budget = 64;
  Instruction *Place = (Bits == 32 || Bits == 64) &&
                               !isa<ScalableVectorType>(Load.getType()) &&
                               !Load.getPointerAddressSpace() &&
                               !Load.hasMetadata(LLVMContext::MD_nosanitize)
                           ? certainUseOf(Load, false, Budget)
                           : nullptr;
  return Place ? &nextPlaceForHook(*Place) : nullptr;
}

/// Of a vector, the runtime is told of the first element that is Poison.
void emitCheck(LoadInst &Load, Instruction &Before) {
  IRBuilder<> Builder(&Before);
  Builder.SetCurrentDebugLocation(Load.getDebugLoc());
  const unsigned Bits = Load.getType()->getScalarSizeInBits();
  Type *AsBits = Load.getType()->getWithNewType(Builder.getIntNTy(Bits));
  Value *Hits = Builder.CreateICmpEQ(
      Builder.CreateBitCast(Builder.CreateFreeze(&Load), AsBits),
      ConstantInt::get(AsBits, APInt::getSplat(Bits, APInt(32, abi::Poison))));
  if (auto *Vector = dyn_cast<FixedVectorType>(AsBits))
    Hits = Builder.CreateBitCast(Hits,
                                 Builder.getIntNTy(Vector->getNumElements()));
  Value *First = Builder.CreateZExt(
      Builder.CreateBinaryIntrinsic(Intrinsic::cttz, Hits, Builder.getFalse()),
      Builder.getInt64Ty());
  emitHostHook(
      Builder, Builder.CreateIsNotNull(Hits), abi::HostReadName,
      Builder.CreatePtrToInt(Builder.CreateGEP(Builder.getIntNTy(Bits),
                                               Load.getPointerOperand(), First),
                             Builder.getInt64Ty()));
}

} // namespace

Instruction &nextPlaceForHook(Instruction &From) {
  Instruction *Place = &From;
  while (!Place->isTerminator() &&
         (!isa<CallBase>(Place) || isa<IntrinsicInst>(Place)))
    Place = Place->getNextNode();
  return *Place;
}

void checkHostReads(Module &M) {
  for (Function &F : make_early_inc_range(make_filter_range(M, isOfHost))) {
    SmallVector<std::pair<LoadInst *, Instruction *>> Checks;
    for (Instruction &I : instructions(F))
      if (auto *Load = dyn_cast<LoadInst>(&I))
        if (Instruction *Place = placeOfCheck(*Load))
          Checks.emplace_back(Load, Place);
    for (const auto &[Load, Place] : Checks) {
      emitCheck(*Load, *Place);
      F.removeFnAttr(Attribute::Memory);
    }
  }
}

} // namespace cudasan
