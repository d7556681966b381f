// Has host code tell the runtime when it stores abi::Poison as data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostWrites.h"

#include "HostReads.h"
#include "Instrumentation/Core/HostHook.h"
#include "Instrumentation/Core/HostSpeculation.h"
#include "cudasan/ABI/Values.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Whether \p Stored may be a copy of unwritten memory, or pieced together from
/// such bits. The fill's word in a copy is almost surely the fill itself.
bool mayBeCopied(Value *Stored) {
  constexpr size_t MostSearched = 32;
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(Stored);
  for (size_t Next = 0; Next < Parts.size(); ++Next) {
    auto *Part = dyn_cast<Instruction>(Parts[Next]);
    if (isa<LoadInst, Argument, CallBase, ExtractValueInst, AtomicRMWInst>(
            Parts[Next]) ||
        Next == MostSearched)
      return true;
    if (auto *Choice = dyn_cast_or_null<SelectInst>(Part))
      Parts.insert_range(drop_begin(Choice->operand_values()));
    else if (Part &&
             (isa<PHINode, BitCastInst, TruncInst, ZExtInst, FreezeInst,
                  InsertElementInst, ExtractElementInst, ShuffleVectorInst>(
                  Part) ||
              Part->isShift() ||
              (Part->isBitwiseLogicOp() &&
               Part->getOpcode() != Instruction::Xor)))
      Parts.insert_range(Part->operand_values());
  }
  return false;
}

bool mayStoreData(StoreInst &Store) {
  Value *Stored = Store.getValueOperand();
  const unsigned Bits = Stored->getType()->getScalarSizeInBits();
  if ((Bits != 32 && Bits != 64) ||
      isa<ScalableVectorType>(Stored->getType()) ||
      Store.getPointerAddressSpace() ||
      Store.hasMetadata(LLVMContext::MD_nosanitize) ||
      isa<AllocaInst, GlobalVariable>(
          getUnderlyingObject(Store.getPointerOperand())))
    return false;
  return !mayBeCopied(Stored);
}

void emitAnnouncement(StoreInst &Store) {
  IRBuilder<> Builder(&nextPlaceForHook(Store));
  Builder.SetCurrentDebugLocation(Store.getDebugLoc());
  Value *Stored = Store.getValueOperand();
  const uint64_t Size =
      Store.getDataLayout().getTypeStoreSize(Stored->getType());
  const unsigned Count = Size / abi::WordSize;
  Type *Words = FixedVectorType::get(Builder.getInt32Ty(), Count);
  Value *Hits = Builder.CreateICmpEQ(
      Builder.CreateBitCast(isGuaranteedNotToBeUndefOrPoison(Stored)
                                ? Stored
                                : Builder.CreateFreeze(Stored),
                            Words),
      ConstantInt::get(Words, abi::Poison));
  if (auto *Known = dyn_cast<Constant>(Hits);
      Known &&
      ConstantFoldConstant(Known, Store.getDataLayout())->isNullValue())
    return;
  Type *Address = Builder.getInt64Ty();
  emitHostHook(Builder,
               Builder.CreateIsNotNull(
                   Builder.CreateBitCast(Hits, Builder.getIntNTy(Count))),
               abi::HostWriteName,
               {Builder.CreatePtrToInt(Store.getPointerOperand(), Address),
                Builder.getInt64(Size)});
}

} // namespace

void announceHostWrites(Module &M) {
  for (Function &F : make_early_inc_range(make_filter_range(M, isOfHost))) {
    SmallVector<StoreInst *> Stores;
    for (Instruction &I : instructions(F))
      if (auto *Store = dyn_cast<StoreInst>(&I); Store && mayStoreData(*Store))
        Stores.push_back(Store);
    for (StoreInst *Store : Stores) {
      emitAnnouncement(*Store);
      F.removeFnAttr(Attribute::Memory);
    }
  }
}

} // namespace cudasan
