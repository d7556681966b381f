// An intrinsic is named like its instruction, so one reading of words serves it
// and inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Analysis/Synchronization.h"

#include "cudasan/Analysis/PTXParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

using SyncKind = Synchronization::Kind;
using Strength = Synchronization::Strength;

constexpr uint32_t ReadsFlag = 1U << abi::Acquires,
                   WritesFlag = 1U << abi::Signals;

constexpr uint32_t fenceFor(bool OnlyBlock) {
  return 1U << abi::ReleasesToBlock |
         (OnlyBlock ? 0 : 1U << abi::ReleasesToDevice);
}

class Opcode {
public:
  void add(StringRef Text) { SplitString(Text, Words, "._:"); }

  /// \p HasCount tells whether a barrier is for a number of threads.
  Synchronization classify(bool HasCount, bool IsResultUsed) const {
    if (is("bar") || is("barrier"))
      return ofBarrier(HasCount);
    if (has("mbarrier") || (has("async") && !is("cp")) || has("bulk"))
      return ofAsynchronous();
    if (is("cp"))
      return ofCopy();
    if (is("membar") || is("fence"))
      return {SyncKind::None, nullptr, fenceFor(has("cta"))};
    if (is_contained(
            {"shfl", "vote", "match", "redux", "elect", "mma", "ldmatrix"},
            Words[0]))
      return {SyncKind::WarpExchange};
    if (is("wmma"))
      return {SyncKind::WarpExchange, nullptr, 0, Strength::Untracked};
    return is_contained({"ld", "st", "atom", "atomic", "red"}, Words[0])
               ? ofAccess(IsResultUsed)
               : Synchronization();
  }

  bool is(StringRef Name) const { return Words[0] == Name; }
  bool has(StringRef Word) const { return is_contained(Words, Word); }
  bool takesMask() const {
    return has("sync") && !has("aligned") && !is("mma") && !is("wmma") &&
           !is("ldmatrix");
  }

private:
  Synchronization ofBarrier(bool HasCount) const {
    if (has("warp"))
      return {SyncKind::WarpBarrier};
    // All threads of the block wait for their cluster.
    if (has("cluster"))
      return {has("wait") ? SyncKind::BlockBarrier : SyncKind::None, nullptr,
              abi::EveryHandoff};
    if (HasCount || has("arrive"))
      return {SyncKind::None, nullptr,
              ReadsFlag | fenceFor(/*OnlyBlock=*/true)};
    return {SyncKind::BlockBarrier};
  }

  Synchronization ofAsynchronous() const {
    return {SyncKind::None, nullptr, ReadsFlag | fenceFor(!has("cluster")),
            has("bulk") || has("async") ? Strength::Untracked
                                        : Strength::AtomicRead,
            /*HidesCopies=*/true};
  }

  Synchronization ofCopy() const {
    if (has("commit") || has("wait"))
      return {has("commit") ? SyncKind::CommitCopies : SyncKind::AwaitCopies};
    return {SyncKind::None, nullptr, 0, Strength::AsyncCopy};
  }

  Synchronization ofAccess(bool IsResultUsed) const {
    const bool OnlyBlock = has("cta") && !has("shared");
    const bool Releases = has("release") || has("rel");
    const bool IsVolatile = has("volatile") || has("cv");
    if ((is("ld") || is("st")) && !IsVolatile && !Releases && !has("relaxed") &&
        !has("acquire"))
      return {SyncKind::None, nullptr,
              has("cg") ? (is("ld") ? ReadsFlag : WritesFlag) : 0};
    Synchronization Result;
    Result.Handoffs = (is("ld") ? 0 : WritesFlag) |
                      (IsResultUsed ? ReadsFlag : 0) |
                      (Releases ? fenceFor(OnlyBlock) : 0);
    if (IsVolatile)
      Result.Accesses = Strength::Volatile;
    else if (is("ld"))
      Result.Accesses = Strength::AtomicRead;
    else
      Result.Accesses = OnlyBlock ? Strength::BlockAtomic : Strength::Atomic;
    return Result;
  }

  SmallVector<StringRef, 12> Words;
};

Synchronization ofIntrinsic(IntrinsicInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  if (!Name.consume_front("llvm.nvvm."))
    return {};
  Opcode Op;
  Op.add(Name);
  Synchronization Result = Op.classify(Op.has("count"), !Call.use_empty());
  if (Result.Is == SyncKind::AwaitCopies
          ? !Op.has("all")
          : Result.Is != SyncKind::BlockBarrier &&
                Result.Is != SyncKind::None && Op.takesMask())
    Result.Operand =
        Call.getArgOperand(Op.is("redux") ? Call.arg_size() - 1 : 0);
  return Result;
}

Value *valueOf(const ptx::Operand &Op, CallBase &Call) {
  if (Op.Is == ptx::Operand::Kind::Integer)
    return ConstantInt::get(Type::getInt32Ty(Call.getContext()),
                            static_cast<uint32_t>(Op.Value));
  Type *Result = Call.getType();
  const uint64_t Input =
      Op.Value - (Result->isStructTy() ? Result->getStructNumElements()
                                       : !Result->isVoidTy());
  return Op.Is == ptx::Operand::Kind::Argument && Input < Call.arg_size() &&
                 Call.getArgOperand(Input)->getType()->isIntegerTy(32)
             ? Call.getArgOperand(Input)
             : nullptr;
}

Synchronization ofInlinePTX(CallBase &Call) {
  const auto Body = expectedToOptional(
      ptx::parse(cast<InlineAsm>(Call.getCalledOperand())->getAsmString()));
  if (!Body)
    return Synchronization::unknown();
  const bool Branches =
      any_of(*Body, [](const ptx::Statement &S) { return S.Name == "bra"; });
  Synchronization All;
  for (const ptx::Statement &S : *Body) {
    if (S.Is != ptx::Statement::Kind::Instruction)
      continue;
    Opcode Op;
    Op.add(S.Name);
    for (const StringRef Modifier : S.Modifiers)
      Op.add(Modifier);
    if (Op.is("call"))
      return Synchronization::unknown();
    const Synchronization Own = Op.classify(
        S.Operands.size() > (S.has("red") ? 3U : 1U), !Call.use_empty());
    All.Handoffs |= Own.Handoffs;
    All.Accesses = std::max(All.Accesses, Own.Accesses);
    All.HidesCopies |= Own.HidesCopies;
    if (Own.Is == SyncKind::None)
      continue;

    const bool IsCertain = !S.Guard && !Branches && All.Is == SyncKind::None;
    const bool HasOperand =
        Own.Is == SyncKind::AwaitCopies
            ? !Op.has("all")
            : Own.Is != SyncKind::BlockBarrier && Op.takesMask();
    All.Operand = IsCertain && HasOperand && !S.Operands.empty()
                      ? valueOf(S.Operands.back(), Call)
                      : nullptr;
    const bool IsOfExchanges = Own.Is == SyncKind::WarpExchange &&
                               (All.Is == SyncKind::None || All.Is == Own.Is);
    if (!IsOfExchanges && (!IsCertain || (HasOperand && !All.Operand)))
      return Synchronization::unknown();
    All.Is = Own.Is;
  }
  return All;
}

bool isOfBlock(SyncScope::ID Scope, LLVMContext &Context) {
  return Context.getSyncScopeName(Scope) == "block";
}

/// Clang calls atomicAdd and its kin sequentially consistent, though they are
/// relaxed.
Synchronization ofInstruction(Instruction &I) {
  const bool Reads = !isa<StoreInst>(I) && !I.use_empty();
  const uint32_t Flags =
      (Reads ? ReadsFlag : 0) | (isa<LoadInst>(I) ? 0 : WritesFlag);
  const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
  if (!Scope)
    return I.isVolatile() ? Synchronization{SyncKind::None, nullptr, Flags,
                                            Strength::Volatile}
                          : Synchronization();
  const bool OnlyBlock = isOfBlock(*Scope, I.getContext());
  auto *Store = dyn_cast<StoreInst>(&I);
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  const bool Releases =
      isa<FenceInst>(I) ||
      (Update && isReleaseOrStronger(Update->getOrdering()) &&
       Update->getOrdering() != AtomicOrdering::SequentiallyConsistent) ||
      (Store && isReleaseOrStronger(Store->getOrdering()));
  const Strength Atomic = OnlyBlock ? Strength::BlockAtomic : Strength::Atomic;
  return {SyncKind::None, nullptr, Flags | (Releases ? fenceFor(OnlyBlock) : 0),
          isa<LoadInst>(I) ? Strength::AtomicRead : Atomic};
}

} // namespace

Synchronization Synchronization::unknown() {
  return {Kind::None, nullptr, abi::EveryHandoff, Strength::Untracked,
          /*HidesCopies=*/true};
}

Synchronization Synchronization::of(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<MemIntrinsic>(Call))
    return ofInstruction(I);
  if (Call->isInlineAsm())
    return ofInlinePTX(*Call);
  auto *Intrinsic = dyn_cast<IntrinsicInst>(Call);
  return Intrinsic ? ofIntrinsic(*Intrinsic) : Synchronization();
}

bool isSyncThreads(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  const StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  return Name.starts_with("llvm.nvvm.barrier.cta.") &&
         Name.ends_with(".aligned.all");
}

} // namespace cudasan
