// How small a part of a word of shared or local memory can be told apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Granules.h"

#include "Analysis/AtomicUpdate.h"
#include "Analysis/CudaFunctions.h"
#include "Analysis/Synchronization.h"
#include "InlinePTX.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Poison.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The variable that \p Pointer is into, if there is just one. All arrays of
/// dynamic shared memory are the same bytes, so one constant stands for them.
Value *variableOf(Value *Pointer) {
  const auto Objects = objectsOf(Pointer);
  if (Objects.size() != 1 || !isa<AllocaInst, GlobalVariable>(Objects[0]))
    return nullptr;
  auto *Global = dyn_cast<GlobalVariable>(Objects[0]);
  return Global && Global->isDeclaration()
             ? ConstantInt::getTrue(Pointer->getContext())
             : Objects[0];
}

bool takesBlockMemory(const CallBase &Call) {
  return any_of(Call.args(), [](const Value *Given) {
    if (!Given->getType()->isPointerTy())
      return false;
    const Spaces May = Spaces::of(Given);
    return May.Shared || May.Local;
  });
}

/// A matrix's fragment, or a bulk copy.
bool storesTileInGlobal(const CallInst &Call) {
  const StringRef Name = Call.getCalledOperand()->getName();
  return Name.starts_with("llvm.nvvm.") &&
         (Name.contains("to.global") || Name.contains(".s2g") ||
          (Name.contains(".store") &&
           Spaces::of(Call.getArgOperand(0)).Global));
}

/// Its steps do not watch for real parts of Poison.
bool writesWholeWords(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && Call->isInlineAsm())
    return mayWriteBlockMemory(*Call) != BlockWrite::None;
  if (!AtomicUpdate::of(I))
    return false;
  const Spaces May = Spaces::of(I.getOperand(0));
  return May.Shared || May.Local;
}

} // namespace

bool callsProgram(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee ? !Callee->isIntrinsic() &&
                      !Callee->getName().starts_with("__cudasan") &&
                      !Callee->getName().starts_with("cudasan.") &&
                      !(Callee->isDeclaration() && isProvidedByCuda(*Callee))
                : !Call.isInlineAsm();
}

bool writesUnseen(Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getPointerAddressSpace() ==
           NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER;
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || I.hasMetadata(LLVMContext::MD_nosanitize))
    return false;
  // Other blocks of the cluster may have written.
  if (Synchronization::of(I).Is == Synchronization::Kind::ClusterWait)
    return true;
  if (Call->isInlineAsm())
    return mayWriteBlockMemory(*Call) == BlockWrite::Unseen;
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(Call)) {
    const StringRef Name = Call->getCalledFunction()->getName();
    return !Intrinsic->isAssumeLikeIntrinsic() && !isa<MemIntrinsic>(Call) &&
           !Call->onlyReadsMemory() && !AtomicUpdate::of(I) &&
           !Name.contains("prefetch") && takesBlockMemory(*Call);
  }
  const Function *Callee = Call->getCalledFunction();
  return callsProgram(*Call) && Callee && !Callee->isDeclaration() &&
         !isChecked(*Callee) && !Call->onlyReadsMemory();
}

Spaces writtenBy(Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Spaces::of(Store->getPointerOperand());
  if (auto *Range = dyn_cast<MemIntrinsic>(&I))
    return Spaces::of(Range->getRawDest());
  if (isa<LifetimeIntrinsic>(I))
    return {false, false, true};
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && Call->isInlineAsm()) {
    const StringRef Text =
        cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    const bool InBlock = mayWriteBlockMemory(*Call) != BlockWrite::None;
    return {Text.contains("st.") || mayWriteGlobalUnseen(*Call), InBlock,
            InBlock};
  }
  const bool InBlock = isa<IntrinsicInst>(I) && writesUnseen(I);
  return {Call && storesTileInGlobal(*Call), InBlock, InBlock};
}

bool writesGlobalUnseen(Function *F) {
  if (F->isDeclaration())
    return !isProvidedByCuda(*F) || F->getName().starts_with("cudaMem");
  return !runtime::isOwn(*F) &&
         (!isChecked(*F) || any_of(instructions(F), [](Instruction &I) {
           auto *Call = dyn_cast<CallInst>(&I);
           return Call && (Call->isInlineAsm() ? mayWriteGlobalUnseen(*Call)
                                               : storesTileInGlobal(*Call));
         }));
}

bool mayHideRealParts(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return writesUnseen(I) ||
         (Call && Call->isInlineAsm() && writesWholeWords(I));
}

Granules::Granules(Function &F, bool IsAllSeen)
    : IsAllSeen(IsAllSeen), IsSealed(F.hasKernelCallingConv() && !IsAllSeen) {
  SmallVector<Value *> OfWholeWords;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallInst>(&I);
    // The maths library's slow paths keep to their own stack.
    IsSealed &=
        !writesUnseen(I) &&
        !(Call && callsProgram(*Call) &&
          !Call->getCalledOperand()->getName().starts_with("__internal_"));
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && !isPoisonOfDeclaration(*Store->getValueOperand()))
      addStore(Store->getPointerOperand(),
               F.getDataLayout().getTypeStoreSize(Store->getAccessType()));
    if (auto *Range = dyn_cast<MemIntrinsic>(&I))
      if (auto *Length = dyn_cast<ConstantInt>(Range->getLength()))
        addStore(Range->getRawDest(), Length->getZExtValue());
    if (writesWholeWords(I))
      OfWholeWords.push_back(
          Call && Call->isInlineAsm() ? nullptr : variableOf(I.getOperand(0)));
  }
  for (Value *Variable : OfWholeWords)
    if (Variable)
      Narrowest.erase(Variable);
    else
      Narrowest.clear();
  if (IsSealed) {
    const StringRef Name = sourceSymbolOf(F.getName());
    Kernel = abi::hashName(Name.data(), Name.size());
  }
}

void Granules::addStore(Value *Pointer, uint64_t Bytes) {
  const Spaces May = Spaces::of(Pointer);
  Value *Variable = variableOf(Pointer);
  if (!Variable || !(May.Shared || May.Local) || Bytes % abi::WordSize == 0)
    return;
  const uint64_t Part = 2 - Bytes % 2;
  uint64_t &Least = Narrowest.try_emplace(Variable, Part).first->second;
  Least = std::min(Least, Part);
  NarrowestOfAll = std::min(NarrowestOfAll, Part);
}

uint8_t Granules::flagsFor(Value *Pointer, bool IsStore) const {
  const Spaces May = Spaces::of(Pointer);
  if (!IsSealed)
    return IsAllSeen && May.Shared ? abi::ByBytes : 0;
  Value *Variable = variableOf(Pointer);
  const uint64_t Part = !May.Shared && !May.Local ? abi::WordSize
                        : Variable
                            ? Narrowest.lookup_or(Variable, abi::WordSize)
                        : IsStore ? NarrowestOfAll
                                  : abi::WordSize;
  return abi::IsSealed | (Part == 1   ? abi::ByBytes
                          : Part == 2 ? abi::ByHalves
                                      : 0);
}

} // namespace cudasan
