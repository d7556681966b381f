// Passes each access that threads may share to the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckRaces.h"

#include "Analysis/AtomicUpdate.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/Threads.h"
#include "Peeks.h"
#include "Rivals.h"
#include "Speculation.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

/// What a kernel's threads are told of all the code that they may run.
struct RaceTraits {
  void include(const RaceTraits &Other) {
    InGlobal = std::min(InGlobal, Other.InGlobal);
    InShared = std::min(InShared, Other.InShared);
    HidesCopies |= Other.HidesCopies;
  }

  /// No write is narrower, so one cell can stand for so many bytes.
  Align InGlobal = Align(16), InShared = Align(16);
  bool HidesCopies = false;
};

/// Null if it is not known. Of a copy, only the first bytes count.
Value *emitStoredBits(IRBuilderBase &Builder, const MemoryAccess &Access) {
  Value *Stored = nullptr;
  if (auto *Store = dyn_cast<StoreInst>(Access.At))
    Stored = Store->getValueOperand();
  else if (auto *Set = dyn_cast<MemSetInst>(Access.At))
    Stored = Set->getValue();
  else if (auto *Copy = dyn_cast<MemTransferInst>(Access.At);
           Copy && isa<ConstantInt>(Access.Size))
    if (const uint64_t Bytes =
            cast<ConstantInt>(Access.Size)->getLimitedValue(sizeof(uint64_t)))
      Stored = Builder.CreateAlignedLoad(
          Builder.getIntNTy(bit_floor(Bytes) * CHAR_BIT), Copy->getRawSource(),
          Copy->getSourceAlign().valueOrOne());
  while (Stored && Stored->getType()->isAggregateType())
    Stored = Stored->getType()->isEmptyTy()
                 ? nullptr
                 : Builder.CreateExtractValue(Stored, 0);
  if (Stored && Stored->getType()->isVectorTy())
    Stored = Builder.CreateExtractElement(Stored, uint64_t{0});
  if (!Stored)
    return nullptr;
  Type *Bits = Builder.getIntNTy(
      Access.At->getDataLayout().getTypeSizeInBits(Stored->getType()));
  return Builder.CreateZExtOrTrunc(
      Builder.CreateBitOrPointerCast(Builder.CreateFreeze(Stored), Bits),
      Builder.getInt64Ty());
}

/// A bit for each byte that an atomic is meant to change.
Value *emitChangedBytes(IRBuilderBase &Builder, const MemoryAccess &Access) {
  const std::optional<AtomicUpdate> Update = AtomicUpdate::of(*Access.At);
  Value *Bits = Update ? Update->emitChangedBits(Builder) : nullptr;
  if (!Bits || Bits->getType()->getIntegerBitWidth() > 64)
    return Builder.getInt32(abi::AllBytes);
  Value *Bytes = Builder.getInt32(0);
  if (!isa<ConstantInt>(Bits))
    Bits = Builder.CreateFreeze(Bits);
  for (const unsigned I :
       seq(Bits->getType()->getIntegerBitWidth() / CHAR_BIT)) {
    Value *Byte = Builder.CreateAnd(Bits, uint64_t{UINT8_MAX} << I * CHAR_BIT);
    Bytes = Builder.CreateOr(Builder.CreateSelect(Builder.CreateIsNull(Byte),
                                                  Builder.getInt32(0),
                                                  Builder.getInt32(1U << I)),
                             Bytes);
  }
  return Bytes;
}

/// See abi::Accessor::Value. Bytes count from the start of the access.
Value *emitRecordedValue(IRBuilderBase &Builder, const RaceAccess &Access) {
  if (Access.Kind == AccessKind::Read)
    return Builder.getInt32(Access.IsPeek ? 0 : abi::AllBytes);
  if (Access.touch() < abi::Touch::Write)
    return emitChangedBytes(Builder, Access);
  Value *Bits =
      Rivals::of(Access).AlsoReads ? nullptr : emitStoredBits(Builder, Access);
  if (!Bits)
    return Builder.getInt32(abi::UnknownValue);
  Value *Folded =
      Builder.CreateTrunc(Builder.CreateXor(Bits, Builder.CreateLShr(Bits, 32)),
                          Builder.getInt32Ty());
  return Builder.CreateURem(Folded, Builder.getInt32(abi::UnknownValue));
}

/// False where the access is dropped, or is clear of its rivals.
Value *emitIsChecked(IRBuilderBase &Builder, const RaceAccess &Access,
                     const BoundedEntry *Entry) {
  Value *Pointer =
      Builder.CreateAddrSpaceCast(Access.Pointer, Builder.getPtrTy());
  Value *IsChecked = Builder.getTrue();
  auto KeepIf = [&](Value *Condition) {
    IsChecked = Builder.CreateAnd(Condition, IsChecked);
  };
  if (Rivals::of(Access).OnlyThroughArguments)
    KeepIf(Entry->emitIsWritten(Builder, emitAddress(Builder, Pointer)));
  if (GlobalVariable *Spare =
          Access.At->getModule()->getNamedGlobal("__cudasan_dropped"))
    KeepIf(Builder.CreateICmpNE(
        Pointer, Builder.CreateAddrSpaceCast(Spare, Builder.getPtrTy())));
  return IsChecked;
}

void checkAccess(const RaceAccess &Access, const BoundedEntry *Entry,
                 Value *Thread, Value *CallPath, ModuleState &State) {
  IRBuilder<> Builder(Access.At);
  const std::optional<StaticObject> Object =
      variableAt(Access.Pointer, Access.At->getDataLayout());
  const SiteTable::Chain Site = describeFinding(
      abi::Finding::Race, *Access.At, State,
      Access.Kind == AccessKind::Read ? "READ" : "WRITE", Object);
  runtime::emitCheckerCall(
      Builder, "check_race",
      {Thread, emitIsChecked(Builder, Access, Entry),
       emitAddress(Builder, Access.Pointer), Access.Size,
       Builder.getInt64(Access.Alignment.value()),
       Object ? emitAddress(Builder, Object->base()) : Builder.getInt64(0),
       Builder.getInt32(Site), CallPath,
       Builder.getInt32(static_cast<uint32_t>(Access.touch())),
       emitRecordedValue(Builder, Access),
       Builder.getInt1(Rivals::of(Access).Sharers),
       Builder.getInt1(Access.May.Global), Builder.getInt1(Access.May.Shared),
       Builder.getInt32(Access.marks())});
}

RaceTraits checkAccesses(Function &F, const BoundedEntry *Entry,
                         const SmallPtrSetImpl<Instruction *> &Peeks,
                         ModuleState &State) {
  RaceTraits Traits;
  Traits.HidesCopies = any_of(instructions(F), [](Instruction &I) {
    return synchronizationAt(I).HidesCopies;
  });
  Value *Thread = threadOf(F, State), *CallPath = emitTraceAtEntry(F).CallPath;
  auto Accesses = RaceAccess::allIn(F, State);
  if (State.Opts.LiftedFrom) {
    const PostDominatorTree PostDominators(F);
    erase_if(Accesses, [&](const RaceAccess &Access) {
      return mayBeSpeculated(*Access.At, PostDominators);
    });
  }
  // Old code counts on its lanes to run in step between volatile accesses. That
  // is reported, but a check that parted them would also change its results.
  const bool KeepsLockstep =
      !State.Opts.RunsOnCpu && any_of(Accesses, [](const RaceAccess &Access) {
        return Access.How == Synchronization::Strength::Volatile &&
               Access.May.Shared;
      });
  for (RaceAccess &Access : Accesses) {
    Access.IsPeek = Peeks.contains(Access.At);
    if (!Rivals::of(Access).any())
      continue;
    if (isa<Constant>(Thread) || !Access.isTracked()) {
      if (!Entry)
        State.addUnchecked(*Access.At, abi::Unchecked::ForRaces);
      continue;
    }
    if (Access.Kind == AccessKind::Write) {
      auto *Size = dyn_cast<ConstantInt>(Access.Size);
      const Align Unit =
          Size ? commonAlignment(Access.Alignment, Size->getZExtValue())
               : Access.Alignment;
      Traits.include({Access.May.Global ? Unit : Traits.InGlobal,
                      Access.May.Shared ? Unit : Traits.InShared});
    }
    IRBuilder<> Builder(Access.At);
    Value *Lanes = KeepsLockstep
                       ? Builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {})
                       : nullptr;
    checkAccess(Access, Entry, Thread, CallPath, State);
    if (Lanes)
      Builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, Lanes);
  }
  return Traits;
}

} // namespace

void checkRaces(Module &M, const Reachability &Calls,
                const EntryByFunction &Entries, ModuleState &State) {
  const auto Peeks = findPeeks(M, Calls);
  DenseMap<Function *, RaceTraits> Own;
  for (Function &F : make_filter_range(M, isChecked))
    Own[&F] = checkAccesses(F, Entries.lookup(&F), Peeks, State);

  // These run where the other file has no race checks.
  for (Function &StandIn : M)
    if (takesTrace(StandIn) && !isChecked(StandIn))
      followSynchronization(StandIn, State);

  for (Function &Kernel : make_filter_range(M, isCheckedKernel)) {
    if (isa<Constant>(threadOf(Kernel, State)))
      continue;
    RaceTraits All;
    for (Function *F : Calls.from(&Kernel)) {
      All.include(Own.lookup(F));
      // Another file's function is taken to write words.
      if (takesTrace(*F) && !isChecked(*F))
        All.include({Align(4), Align(4), /*HidesCopies=*/true});
    }
    IRBuilder<> Builder(&startThread(Kernel, State));
    runtime::emitCheckerCall(
        Builder, "start_races",
        {threadOf(Kernel, State),
         Builder.getInt32(State.Opts.ChecksGlobalRaces ? Log2(All.InGlobal)
                                                       : abi::NoGlobalRaces),
         Builder.getInt32(Log2(All.InShared)),
         Builder.getInt1(!All.HidesCopies)});
  }
}

} // namespace cudasan
