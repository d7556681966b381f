// An intrinsic is named like its instruction, so one reading of words serves it
// and inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Synchronization.h"

#include "PTX/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Regex.h"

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

constexpr StringLiteral RelaxedTag = "cudasan.relaxed";

class Opcode {
public:
  explicit Opcode(StringRef Name, ArrayRef<StringRef> Modifiers = {}) {
    SplitString(Name, Words, "._:");
    for (const StringRef Modifier : Modifiers)
      SplitString(Modifier, Words, "._: \t\n");
    // `multimem.st` orders threads as `st` does.
    if (Words.size() > 1 && is("multimem"))
      Words.erase(Words.begin());
    if (Words.empty())
      Words.emplace_back();
  }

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
    if (is_contained({"ld", "st", "atom", "atomic", "red"}, Words[0]))
      return ofAccess(IsResultUsed);
    // Such as `tensormap.cp_fenceproxy`, and whatever PTX gains.
    return {SyncKind::None, nullptr,
            releases() || has("acquire") ? abi::EveryHandoff : 0};
  }

  bool is(StringRef Name) const { return Words[0] == Name; }
  bool has(StringRef Word) const { return is_contained(Words, Word); }
  /// Whether an instruction of the kind \p Is has a Synchronization::Operand.
  bool hasOperand(SyncKind Is) const {
    if (Is == SyncKind::AwaitCopies)
      return !has("all");
    return Is == SyncKind::WarpBarrier ||
           (Is == SyncKind::WarpExchange && has("sync") && !has("aligned") &&
            !is("mma") && !is("wmma") && !is("ldmatrix"));
  }

private:
  bool releases() const { return has("release") || has("rel"); }

  Synchronization ofBarrier(bool HasCount) const {
    if (has("warp"))
      return {SyncKind::WarpBarrier};
    if (has("cluster"))
      return {has("wait") ? SyncKind::ClusterWait : SyncKind::ClusterArrive,
              nullptr, abi::EveryHandoff};
    if (HasCount || has("arrive"))
      return {SyncKind::None, nullptr,
              ReadsFlag | fenceFor(/*OnlyBlock=*/true)};
    return {SyncKind::BlockBarrier};
  }

  Synchronization ofAsynchronous() const {
    const bool OnlyBlock = !has("cluster") && !has("gpu") && !has("sys");
    return {SyncKind::None, nullptr, ReadsFlag | fenceFor(OnlyBlock),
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
    const bool Releases = releases();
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
  const Opcode Op(Name);
  Synchronization Result = Op.classify(Op.has("count"), !Call.use_empty());
  if (Op.hasOperand(Result.Is))
    Result.Operand =
        Call.getArgOperand(Op.is("redux") ? Call.arg_size() - 1 : 0);
  return Result;
}

bool hasAddress(const ptx::Statement &S) {
  return any_of(S.Operands, [](const ptx::Operand &Op) {
    return Op.Is == ptx::Operand::Kind::Address;
  });
}

/// What the instructions of one asm statement do together.
class InlineSynchronization {
public:
  InlineSynchronization(CallBase &Call, ArrayRef<ptx::Statement> Body)
      : Call(Call) {
    for (const ptx::Statement &S : Body)
      if (S.Is == ptx::Statement::Kind::Instruction)
        Instructions.push_back(&S);
    Branches = any_of(Instructions, [](const ptx::Statement *S) {
      return S->Name == "bra" || S->Name == "brx";
    });
  }

  Synchronization run() {
    for (const ptx::Statement *S : Instructions)
      if (!add(*S))
        return Synchronization::unknown();
    // Accesses are checked ahead of the statement, and so of its barrier.
    if (Accesses && is_contained({SyncKind::BlockBarrier, SyncKind::ClusterWait,
                                  SyncKind::WarpBarrier},
                                 All.Is))
      Accesses = Strength::Untracked;
    All.Accesses = Accesses.value_or(Strength::Plain);
    return All;
  }

private:
  /// A wait loop tests what it reads within the statement, and has no output.
  bool isResultUsed(const ptx::Statement &S) const {
    using Kind = ptx::Operand::Kind;
    if (S.Operands.empty() ||
        is_contained({Kind::Address, Kind::Sink}, S.Operands[0].Is))
      return false;
    return S.Operands[0].Is != Kind::Argument || Instructions.size() > 1 ||
           !Call.use_empty();
  }

  /// Returns false if the statement has to count as doing anything.
  bool add(const ptx::Statement &S) {
    const Opcode Op(S.Name, S.Modifiers);
    if (Op.is("call"))
      return false;
    const Synchronization Own = Op.classify(
        S.Operands.size() > (S.has("red") ? 3U : 1U), isResultUsed(S));
    All.Handoffs |= Own.Handoffs;
    All.HidesCopies |= Own.HidesCopies;
    // One strength stands for all of the statement's accesses.
    if (hasAddress(S) && !S.Name.starts_with("prefetch"))
      Accesses = Accesses.value_or(Own.Accesses) == Own.Accesses
                     ? Own.Accesses
                     : Strength::Untracked;
    if (Own.Is == SyncKind::None)
      return true;

    const bool IsCertain =
        !S.Guard && !Branches &&
        (All.Is == SyncKind::None || (All.Is == SyncKind::ClusterArrive &&
                                      Own.Is == SyncKind::ClusterWait));
    const bool HasOperand = Op.hasOperand(Own.Is);
    All.Operand = IsCertain && HasOperand && !S.Operands.empty()
                      ? ptx::valueOf(S.Operands.back(), Call,
                                     Type::getInt32Ty(Call.getContext()))
                      : nullptr;
    const bool IsOfExchanges = Own.Is == SyncKind::WarpExchange &&
                               (All.Is == SyncKind::None || All.Is == Own.Is);
    All.Is = Own.Is;
    return IsOfExchanges || (IsCertain && (!HasOperand || All.Operand));
  }

  CallBase &Call;
  SmallVector<const ptx::Statement *> Instructions;
  bool Branches;
  Synchronization All;
  std::optional<Strength> Accesses;
};

Synchronization ofInlinePTX(CallBase &Call) {
  const auto Body = expectedToOptional(
      ptx::parse(cast<InlineAsm>(Call.getCalledOperand())->getAsmString()));
  return Body ? InlineSynchronization(Call, *Body).run()
              : Synchronization::unknown();
}

bool releases(const Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return isReleaseOrStronger(Store->getOrdering());
  if (isRelaxedAtomic(I))
    return false;
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isReleaseOrStronger(Update->getOrdering());
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isReleaseOrStronger(Swap->getSuccessOrdering());
  return isa<FenceInst>(I);
}

bool isOfBlock(SyncScope::ID Scope, LLVMContext &Context) {
  return Context.getSyncScopeName(Scope) == "block";
}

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
  const Strength Atomic = OnlyBlock ? Strength::BlockAtomic : Strength::Atomic;
  return {SyncKind::None, nullptr,
          Flags | (releases(I) ? fenceFor(OnlyBlock) : 0),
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

void tagRelaxedAtomics(Function &F) {
  // Such as __iAtomicAdd and __ullAtomicCAS_system.
  static const Regex Wrapper("^_ZL[0-9]+__[a-z]+Atomic[A-Z]");
  if (!Wrapper.match(F.getName()))
    return;
  for (Instruction &I : instructions(F))
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      I.setMetadata(RelaxedTag, MDNode::get(F.getContext(), {}));
}

bool isRelaxedAtomic(const Instruction &I) {
  auto *Lifted = dyn_cast<AtomicRMWInst>(&I);
  return I.hasMetadata(RelaxedTag) ||
         (Lifted && Lifted->getOrdering() == AtomicOrdering::Monotonic &&
          I.getContext().getSyncScopeName(Lifted->getSyncScopeID()) ==
              "device");
}

bool isSyncThreads(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  const StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  return Name.starts_with("llvm.nvvm.barrier.cta.") &&
         Name.ends_with(".aligned.all");
}

} // namespace cudasan
