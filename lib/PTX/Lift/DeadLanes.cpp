// Takes back what nvcc has added to a load to make it wider.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeadLanes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan::ptx {
namespace {

constexpr StringLiteral UsedBytesMetadata = "cudasan.used-bytes";

uint64_t allBytesOf(const Type *T) {
  return maskTrailingOnes<uint64_t>(T->getPrimitiveSizeInBits() / 8);
}

/// Before CUDA 12.3 there is no pragma, so go by the lanes of a variable's
/// vector.
uint64_t usedBytesOf(LoadInst &Load) {
  Type *Whole = Load.getType();
  if (const MDNode *Given = Load.getMetadata(UsedBytesMetadata))
    return mdconst::extract<ConstantInt>(Given->getOperand(0))->getZExtValue() &
           allBytesOf(Whole);
  SmallVector<const Value *> Objects;
  if (Whole->isVectorTy())
    getUnderlyingObjects(Load.getPointerOperand(), Objects, nullptr,
                         /*MaxLookup=*/0);
  if (none_of(Objects, IsaPred<GlobalVariable, AllocaInst>))
    return allBytesOf(Whole);
  uint64_t Used = 0;
  for (User *By : Load.users())
    if (uint64_t Lane = 0;
        !match(By, m_ExtractElt(m_Value(), m_ConstantInt(Lane))))
      return allBytesOf(Whole);
    else if (!By->use_empty())
      Used |= allBytesOf(By->getType())
              << Lane * Whole->getScalarSizeInBits() / 8;
  return Used;
}

/// The lane that starts \p First bytes into \p Load. Its other bytes are zero.
Value *loadLane(IRBuilderBase &Builder, LoadInst &Load, unsigned First,
                uint64_t Used) {
  auto Read = [&](Type *As, unsigned Offset) {
    LoadInst *Part = Builder.CreateAlignedLoad(
        As,
        Builder.CreatePtrAdd(Load.getPointerOperand(),
                             Builder.getInt64(Offset)),
        commonAlignment(Load.getAlign(), Offset));
    Part->copyMetadata(Load, {LLVMContext::MD_invariant_load});
    return Part;
  };
  Type *Lane = Load.getType()->getScalarType();
  Used = Used >> First & allBytesOf(Lane);
  if (Used == allBytesOf(Lane))
    return Read(Lane, First);
  Value *Bits = Builder.getIntN(Lane->getScalarSizeInBits(), 0);
  for (; Used; Used &= Used - 1) {
    const unsigned Byte = countr_zero(Used);
    Bits = Builder.CreateOr(
        Builder.CreateShl(
            Builder.CreateZExt(Read(Builder.getInt8Ty(), First + Byte),
                               Bits->getType()),
            8ULL * Byte),
        Bits);
  }
  return Builder.CreateBitCast(Bits, Lane);
}

void narrow(LoadInst &Load, uint64_t Used) {
  IRBuilder<> Builder(&Load);
  auto *Vector = dyn_cast<FixedVectorType>(Load.getType());
  Value *Whole =
      Vector ? PoisonValue::get(Vector) : loadLane(Builder, Load, 0, Used);
  for (unsigned Lane = 0; Vector && Lane < Vector->getNumElements(); ++Lane)
    Whole = Builder.CreateInsertElement(
        Whole,
        loadLane(Builder, Load, Lane * Vector->getScalarSizeInBits() / 8, Used),
        Lane);
  Load.replaceAllUsesWith(Whole);
  Load.eraseFromParent();
}

} // namespace

void setUsedBytes(LoadInst &Load, uint32_t Mask) {
  Load.setMetadata(
      UsedBytesMetadata,
      MDNode::get(Load.getContext(),
                  ConstantAsMetadata::get(IRBuilder<>(&Load).getInt32(Mask))));
}

void dropDeadLanes(Function &F) {
  constexpr unsigned WidestLoad = 256;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && Load->isSimple() &&
        I.getType()->getPrimitiveSizeInBits() <= WidestLoad)
      if (const uint64_t Used = usedBytesOf(*Load);
          Used != allBytesOf(I.getType()))
        narrow(*Load, Used);
}

} // namespace cudasan::ptx
