// Passes each access that threads may share to the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckRaces.h"

#include "Analysis/AtomicUpdate.h"
#include "HopperKernels.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/Threads.h"
#include "Ownership/Ownership.h"
#include "Peeks.h"
#include "Rivals.h"
#include "SharedShadow.h"
#include "Speculation.h"
#include "llvm/ADT/SetVector.h"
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
    NeedsShadow |= Other.NeedsShadow;
  }

  /// No write is narrower, so one cell can stand for so many bytes.
  Align InGlobal = Align(16), InShared = Align(16);
  bool HidesCopies = false;
  /// It checks accesses of global memory that have no proof of ownership.
  bool NeedsShadow = false;
};

/// Null if it is not known. Of a copy, only the first bytes count. Those of a
/// `cp.async` have yet to be read, so its source's address stands for them.
Value *emitStoredBits(IRBuilderBase &Builder, const RaceAccess &Access) {
  Value *Stored = nullptr;
  if (Access.CopiedFrom)
    Stored = emitAddress(Builder, Access.CopiedFrom);
  else if (auto *Store = dyn_cast<StoreInst>(Access.At))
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

void checkAccess(IRBuilderBase &Builder, const RaceAccess &Access,
                 const BoundedEntry *Entry, Value *Thread, Value *CallPath,
                 ModuleState &State) {
  const std::optional<StaticObject> Object =
      variableAt(Access.Pointer, Access.At->getDataLayout());
  const SiteTable::Chain Site = describeFinding(
      abi::Finding::Race, *Access.At, State,
      Access.Kind == AccessKind::Read ? "READ" : "WRITE", Object);
  SmallVector<Value *> Arguments = {
      Thread,
      emitIsChecked(Builder, Access, Entry),
      emitAddress(Builder, Access.Pointer),
      Access.Size,
      Builder.getInt64(Access.Alignment.value()),
      Object ? emitAddress(Builder, Object->base()) : Builder.getInt64(0),
      Builder.getInt32(Site),
      CallPath,
      Builder.getInt32(static_cast<uint32_t>(Access.touch())),
      emitRecordedValue(Builder, Access)};
  Value *Marks = Builder.getInt32(Access.marks());
  const bool HasOwnSharedCheck =
      Access.May.Shared && runsInHopperKernel(*Access.At->getFunction());
  if (HasOwnSharedCheck) {
    Arguments.push_back(Marks);
    runtime::emitCheckerCall(Builder, "check_shared_race", Arguments);
    Arguments.pop_back();
    if (!Access.May.Global)
      return;
  }
  Arguments.append({Builder.getInt1(Rivals::of(Access).Sharers),
                    Builder.getInt1(Access.May.Global),
                    Builder.getInt1(Access.May.Shared && !HasOwnSharedCheck),
                    Marks});
  runtime::emitCheckerCall(Builder, "check_race", Arguments);
}

/// The active mask, for a wait after a check. The lane's own bit changes
/// nothing, but hides from ptxas that the mask is that of a vote. It would keep
/// it in one uniform register for the warp. Two groups of lanes with different
/// masks can merge within a check, and some lanes would then skip their wait,
/// and leave the rest of their group waiting for ever.
Value *emitLanesInStep(IRBuilderBase &Builder) {
  return Builder.CreateOr(
      Builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {}),
      Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_eq, {}));
}

/// Those that have rivals and can be checked. The others are counted.
SmallVector<RaceAccess, 0>
accessesToCheck(Function &F, const BoundedEntry *Entry,
                const SmallPtrSetImpl<Instruction *> &Peeks,
                ModuleState &State) {
  if (Entry && Entry->isProven())
    return {};
  auto Accesses = RaceAccess::allIn(F, State);
  if (State.Opts.LiftedFrom) {
    const PostDominatorTree PostDominators(F);
    erase_if(Accesses, [&](const RaceAccess &Access) {
      return mayBeSpeculated(*Access.At, PostDominators);
    });
  }
  erase_if(Accesses, [&](const RaceAccess &Access) {
    if (!Rivals::of(Access).any())
      return true;
    const bool IsUnchecked =
        isa<Constant>(threadOf(F, State)) || !Access.isTracked();
    if (IsUnchecked && !Entry)
      State.addUnchecked(*Access.At, abi::Unchecked::ForRaces);
    return IsUnchecked;
  });
  for (RaceAccess &Access : Accesses)
    Access.IsPeek = Peeks.contains(Access.At);
  return Accesses;
}

RaceTraits traitsOf(Function &F, ArrayRef<RaceAccess> Accesses,
                    const OwnershipProofs &Proofs) {
  RaceTraits Traits;
  Traits.HidesCopies = any_of(instructions(F), [](Instruction &I) {
    return synchronizationAt(I).HidesCopies;
  });
  for (const RaceAccess &Access : Accesses) {
    Traits.NeedsShadow |= Access.May.Global && !Proofs.of(*Access.At);
    if (Access.Kind != AccessKind::Write)
      continue;
    auto *Size = dyn_cast<ConstantInt>(Access.Size);
    const Align Unit =
        Size ? commonAlignment(Access.Alignment, Size->getZExtValue())
             : Access.Alignment;
    Traits.include({Access.May.Global ? Unit : Traits.InGlobal,
                    Access.May.Shared ? Unit : Traits.InShared});
  }
  return Traits;
}

/// A launch in which every proof holds does not even read the checkers' tables.
/// One in which a proof for global memory fails says that it needs the shadow.
void actOnProofs(Function &Kernel, ArrayRef<RaceAccess> Accesses,
                 const OwnershipProofs &Proofs, ModuleState &State) {
  IRBuilder<> Builder(Proofs.end());
  SmallSetVector<Value *, 4> All, InGlobal;
  for (const RaceAccess &Access : Accesses) {
    All.insert(Proofs.of(*Access.At));
    if (Access.May.Global)
      InGlobal.insert(Proofs.of(*Access.At));
  }
  auto EmitAnyFails = [&](const SmallSetVector<Value *, 4> &Each) {
    return Builder.CreateNot(Builder.CreateAnd(Each.getArrayRef()));
  };
  if (!All.contains(nullptr))
    startThreadOnlyIf(Kernel, EmitAnyFails(All), *Proofs.end(), State);
  if (!InGlobal.empty() && !InGlobal.contains(nullptr))
    runtime::emitCheckerCall(Builder, "need_shadow",
                             {threadOf(Kernel, State), EmitAnyFails(InGlobal)});
}

RaceTraits checkAccesses(Function &F, BoundedEntry *Entry,
                         const SmallPtrSetImpl<Instruction *> &Peeks,
                         ModuleState &State) {
  Value *Thread = threadOf(F, State), *CallPath = emitTraceAtEntry(F).CallPath;
  const auto Accesses = accessesToCheck(F, Entry, Peeks, State);
  OwnershipProofs Proofs(F, /*AreApart=*/Entry != nullptr);
  const RaceTraits Traits = traitsOf(F, Accesses, Proofs);
  if (Proofs.end() && !Accesses.empty())
    actOnProofs(F, Accesses, Proofs, State);
  if (Entry && !runsInHopperKernel(F))
    takeSharedShadow(*Entry, Accesses, Proofs, Traits.InShared, State);

  // Old code counts on its lanes to run in step between volatile accesses. That
  // is reported, but a check that parted them would also change its results.
  // Elsewhere, such a wait after each check can be far slower than the checks.
  const bool KeepsLockstep =
      !State.Opts.RunsOnCpu && any_of(Accesses, [](const RaceAccess &Access) {
        return Access.How == Synchronization::Strength::Volatile &&
               Access.May.Shared;
      });
  std::vector<RareReport> UnlessProven;
  for (const RaceAccess &Access : Accesses) {
    // followHopperUnits has seen to it.
    if (Access.Is == AccessRole::GlobalBulkCopy)
      continue;
    auto Check = [&](IRBuilderBase &Builder) {
      Value *Lanes = KeepsLockstep ? emitLanesInStep(Builder) : nullptr;
      checkAccess(Builder, Access, Entry, Thread, CallPath, State);
      if (Lanes)
        Builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, Lanes);
    };
    IRBuilder<> Builder(Access.At);
    Value *IsProven = Proofs.of(*Access.At);
    if (!IsProven || IsProven == Builder.getFalse())
      Check(Builder);
    else if (IsProven != Builder.getTrue())
      UnlessProven.push_back({Access.At, Builder.CreateNot(IsProven), Check});
  }
  emitRareReports(UnlessProven);
  Proofs.release();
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
        All.include(
            {Align(4), Align(4), /*HidesCopies=*/true, /*NeedsShadow=*/true});
    }
    IRBuilder<> Builder(&startThread(Kernel, State));
    runtime::emitCheckerCall(
        Builder, "start_races",
        {threadOf(Kernel, State),
         Builder.getInt32(State.Opts.ChecksGlobalRaces ? Log2(All.InGlobal)
                                                       : abi::NoGlobalRaces),
         Builder.getInt32(Log2(All.InShared)),
         Builder.getInt1(!All.HidesCopies)});
    if (All.NeedsShadow)
      runtime::emitCheckerCall(Builder, "need_shadow",
                               {threadOf(Kernel, State), Builder.getTrue()});
  }
}

} // namespace cudasan
