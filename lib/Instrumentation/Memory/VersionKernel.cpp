// Gives a kernel a copy for arguments whose bounds are final.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Analysis/InlinePTX.h"
#include "cudasan/Instrumentation/Memory/OriginTracer.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

std::optional<KernelArgument> argumentWithAddress(Value *Address) {
  Value *Pointer = nullptr;
  return match(Address, m_PtrToInt(m_Value(Pointer))) &&
                 baseOf(Pointer) == Pointer
             ? kernelArgumentBehind(Pointer)
             : std::nullopt;
}

std::optional<KernelArgument> argumentLookedUpBy(Instruction &I) {
  return runtime::isLookUp(I) ? argumentWithAddress(I.getOperand(0))
                              : std::nullopt;
}

bool canBeRepeated(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return !Call || !(Call->cannotDuplicate() || declaresPTXNames(I));
}

class KernelVersioner {
public:
  explicit KernelVersioner(Function &Kernel)
      : Kernel(Kernel), Builder(Kernel.getContext()) {}

  bool run() {
    for (Instruction &I : instructions(Kernel))
      if (const auto Argument = argumentLookedUpBy(I))
        Wholes[*Argument];
    if (Wholes.empty() || !all_of(instructions(Kernel), canBeRepeated))
      return false;

    BasicBlock &Entry = Kernel.getEntryBlock();
    const BasicBlock::iterator Start = Entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &I : make_early_inc_range(make_range(Start, Entry.end())))
      if (auto *Local = dyn_cast<AllocaInst>(&I);
          Local && Local->isStaticAlloca())
        Local->moveBefore(Start);
    BasicBlock *General = Entry.splitBasicBlock(Start, "cudasan.general");
    const SmallVector<BasicBlock *> Fast = copyAllButEntry();

    Entry.getTerminator()->eraseFromParent();
    Builder.SetInsertPoint(&Entry);
    Builder.CreateCondBr(
        emitAreWhole(), Fast.front(), General,
        MDBuilder(Kernel.getContext()).createLikelyBranchWeights());
    for (BasicBlock *Block : Fast)
      for (Instruction &I : *Block)
        specialise(I);
    return true;
  }

private:
  SmallVector<BasicBlock *> copyAllButEntry() {
    ValueToValueMapTy Copies;
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock *Block : to_vector(make_pointer_range(drop_begin(Kernel))))
      Copies[Block] = Blocks.emplace_back(
          CloneBasicBlock(Block, Copies, ".whole", &Kernel));
    remapInstructionsInBlocks(Blocks, Copies);
    return Blocks;
  }

  /// All threads agree on it, so those that need each other take one copy.
  Value *emitAreWhole() {
    SmallVector<Value *> Roots;
    for (const KernelArgument &Argument : make_first_range(Wholes)) {
      llvm::Argument *Arg = Kernel.getArg(Argument.first);
      Value *Pointer = Arg;
      if (Arg->hasByValAttr())
        Pointer = Builder.CreateAlignedLoad(
            Builder.getPtrTy(),
            Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Arg,
                                       Argument.second),
            commonAlignment(Arg->getParamAlign().valueOrOne(),
                            Argument.second));
      Roots.push_back(emitAddress(Builder, Pointer));
    }
    const SmallVector<Value *> Ends = runtime::emitEndsOfWholes(Builder, Roots);
    for (auto [Whole, Root, End] :
         zip_equal(make_second_range(Wholes), Roots, Ends))
      Whole = {Root, End, Root};
    return Builder.CreateIsNotNeg(Builder.CreateOr(Ends));
  }

  const Origin *wholeAt(Value *Address) const {
    const auto Argument = argumentWithAddress(Address);
    const auto Found = Argument ? Wholes.find(*Argument) : Wholes.end();
    return Found == Wholes.end() ? nullptr : &Found->second;
  }

  /// What this leaves unused goes with the next clean-up.
  void specialise(Instruction &I) {
    const APInt *Mask = nullptr;
    Value *Address = nullptr;
    if (const Origin *Whole = isa<PtrToIntInst>(I) ? wholeAt(&I) : nullptr) {
      I.replaceAllUsesWith(Whole->Root);
    } else if (match(&I, m_And(m_Value(Address), m_APInt(Mask)))) {
      if (Mask->ult(abi::WholeAlignment) && wholeAt(Address))
        I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
    } else if (auto *Part = dyn_cast<ExtractValueInst>(&I)) {
      auto *LookUp = dyn_cast<Instruction>(Part->getAggregateOperand());
      if (const Origin *Found = LookUp && runtime::isLookUp(*LookUp)
                                    ? wholeAt(LookUp->getOperand(0))
                                    : nullptr)
        I.replaceAllUsesWith(Part->getIndices()[0] ? Found->End : Found->Begin);
    }
  }

  Function &Kernel;
  IRBuilder<> Builder;
  std::map<KernelArgument, Origin> Wholes;
};

} // namespace

bool versionKernel(Function &Kernel) { return KernelVersioner(Kernel).run(); }

} // namespace cudasan
