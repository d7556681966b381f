// An intrinsic is named like its instruction, so one reading of words serves it
// and inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Synchronization.h"

#include "AsyncPTX.h"
#include "AtomicUpdate.h"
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

/// \p How is abi::Fences or abi::Arrives.
Synchronization withRelease(Synchronization Sync, abi::Handoff How,
                            abi::Scope Reach) {
  Sync.Handoffs |=
      1U << How | 1U << abi::ReleasesToBlock |
      (Reach == abi::Scope::Block ? 0 : 1U << abi::ReleasesToDevice);
  Sync.Reach = std::max(Sync.Reach, Reach);
  return Sync;
}

Synchronization through(abi::Channel Through, uint32_t Handoffs,
                        Strength Accesses = Strength::Plain) {
  Synchronization Sync;
  Sync.Through = Through;
  Sync.Handoffs = Handoffs;
  Sync.Accesses = Accesses;
  return Sync;
}

/// A release with system scope is for the host or another GPU, which may pass
/// the news on to another thread of the kernel in a way that is not seen.
Synchronization fence(abi::Scope Reach, bool IsOfSystem) {
  return withRelease(IsOfSystem ? through(abi::Channel::Unknown, WritesFlag)
                                : Synchronization(),
                     abi::Fences, Reach);
}

constexpr StringLiteral RelaxedTag = "cudasan.relaxed",
                        UnusedTag = "cudasan.unused";

bool isUsedByProgram(const Instruction &I) {
  return !I.use_empty() && !I.hasMetadata(UnusedTag);
}

class Opcode {
public:
  explicit Opcode(StringRef Name, ArrayRef<StringRef> Modifiers = {}) {
    SplitString(Name, Words, "._:");
    for (const StringRef Modifier : Modifiers)
      SplitString(Modifier, Words, "._: \t\n");
    // `multimem.st` orders threads as `st` does.
    IsMulticast = Words.size() > 1 && is("multimem");
    if (IsMulticast)
      Words.erase(Words.begin());
    if (Words.empty())
      Words.emplace_back();
  }

  /// \p HasCount tells whether a barrier is for a number of threads.
  Synchronization classify(bool HasCount, bool IsResultUsed) const {
    if (is("bar") || is("barrier"))
      return ofBarrier(HasCount);
    // Lanes meet at all of these, but to say so at the wait is enough.
    if (is("wgmma"))
      return {has("wait") ? SyncKind::WarpExchange : SyncKind::None};
    if (has("mbarrier") || (has("async") && !is("cp")) || has("bulk"))
      return ofAsynchronous(IsResultUsed);
    if (is("cp"))
      return ofCopy();
    if (is("membar") || is("fence"))
      return fence(scopeOr(abi::Scope::Device), has("sys"));
    if (is_contained(
            {"shfl", "vote", "match", "redux", "elect", "mma", "ldmatrix"},
            Words[0]))
      return {SyncKind::WarpExchange};
    if (is("wmma"))
      return {SyncKind::WarpExchange, nullptr, 0, Strength::Untracked};
    if (is_contained({"ld", "st", "atom", "atomic", "red"}, Words[0]))
      return ofAccess(IsResultUsed);
    // Such as `tensormap.cp_fenceproxy`, and whatever PTX gains.
    if (!releases() && !has("acquire"))
      return {};
    return withRelease(through(abi::Channel::Unknown, ReadsFlag | WritesFlag),
                       abi::Fences, abi::Scope::Device);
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

  /// In `shared::cta` and `shared::cluster`, the second word is no scope.
  abi::Scope scopeOr(abi::Scope Default) const {
    for (const auto &[Before, Word] : zip(Words, drop_begin(Words)))
      if (Word == "gpu" || Word == "sys")
        return abi::Scope::Device;
      else if (Before != "shared" && (Word == "cta" || Word == "cluster"))
        return Word == "cta" ? abi::Scope::Block : abi::Scope::Cluster;
    return Default;
  }

  Synchronization ofBarrier(bool HasCount) const {
    if (has("warp"))
      return {SyncKind::WarpBarrier};
    if (has("cluster") && has("wait")) {
      Synchronization Wait = through(abi::Channel::ClusterBarrier, ReadsFlag);
      Wait.Is = SyncKind::ClusterWait;
      return Wait;
    }
    if (has("cluster"))
      return withRelease(through(abi::Channel::ClusterBarrier, 0), abi::Arrives,
                         abi::Scope::Cluster);
    if (HasCount || has("arrive"))
      return withRelease(
          through(abi::Channel::NamedBarrier, has("arrive") ? 0 : ReadsFlag),
          abi::Arrives, abi::Scope::Block);
    return {SyncKind::BlockBarrier};
  }

  Synchronization ofAsynchronous(bool IsResultUsed) const {
    const bool HasBarrier = has("mbarrier") && !is("fence") && !has("pending");
    const bool Waits = HasBarrier && has("wait");
    Synchronization Sync =
        through(HasBarrier ? abi::Channel::Memory : abi::Channel::None,
                Waits && IsResultUsed ? ReadsFlag : 0,
                has("bulk") || has("async") ? Strength::Untracked
                                            : Strength::AtomicRead);
    Sync.HidesCopies = !is("fence");
    // Real code arrives at another block's mbarrier with the default scope.
    return Waits ? Sync
                 : withRelease(Sync, is("fence") ? abi::Fences : abi::Arrives,
                               std::max(scopeOr(abi::Scope::Block),
                                        has("cluster") ? abi::Scope::Cluster
                                                       : abi::Scope::Block));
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
      return has("cg") || has("wt") ? through(abi::Channel::Memory,
                                              is("ld") ? ReadsFlag : WritesFlag)
                                    : Synchronization();
    Synchronization Result =
        through(IsMulticast || (Releases && has("sys")) ? abi::Channel::Unknown
                                                        : abi::Channel::Memory,
                (is("ld") ? 0 : WritesFlag) | (IsResultUsed ? ReadsFlag : 0));
    if (Releases)
      Result = withRelease(Result, abi::Fences, scopeOr(abi::Scope::Device));
    if (IsVolatile)
      Result.Accesses = Strength::Volatile;
    else if (is("ld"))
      Result.Accesses = Strength::AtomicRead;
    else
      Result.Accesses = OnlyBlock ? Strength::BlockAtomic : Strength::Atomic;
    return Result;
  }

  SmallVector<StringRef, 12> Words;
  bool IsMulticast = false;
};

bool namesBarrier(const Synchronization &Sync) {
  return Sync.Is == SyncKind::BlockBarrier ||
         Sync.Through == abi::Channel::NamedBarrier;
}

Synchronization ofIntrinsic(IntrinsicInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  if (!Name.consume_front("llvm.nvvm."))
    return {};
  const Opcode Op(Name);
  Synchronization Result = Op.classify(Op.has("count"), isUsedByProgram(Call));
  if (Op.hasOperand(Result.Is))
    Result.Operand = Call.getArgOperand(maskOperandOf(Call));
  if (namesBarrier(Result))
    Result.Barrier = Call.getArgOperand(0);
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
      : Call(Call), Body(Body) {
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
    if (Accesses && HasBarrier)
      Accesses = Strength::Untracked;
    All.Accesses = Accesses.value_or(Strength::Plain);
    return All;
  }

private:
  /// A wait loop tests what it reads within the statement, and has no output.
  bool isResultUsed(const ptx::Statement &S) const {
    using Kind = ptx::Operand::Kind;
    if (S.Operands.empty() || isIgnoredWait(Call, Body, S) ||
        is_contained({Kind::Address, Kind::Sink}, S.Operands[0].Is))
      return false;
    return S.Operands[0].Is != Kind::Argument || Instructions.size() > 1 ||
           isUsedByProgram(Call);
  }

  void addHandoffs(const Synchronization &Own, const ptx::Statement &S) {
    using abi::Channel;
    Value *Barrier = nullptr;
    if (const size_t At = S.has("red");
        namesBarrier(Own) && At < S.Operands.size())
      Barrier = ptx::valueOf(S.Operands[At], Call,
                             Type::getInt32Ty(Call.getContext()));
    const bool IsSecond =
        Own.Through != Channel::None && All.Through != Channel::None;
    // The runtime hears of a statement's signals before it runs, and of its
    // waits afterwards. So it could not pass on what a wait inside has learned.
    const bool IsUnknown =
        (Own.Through == Channel::NamedBarrier && !Barrier) ||
        (IsSecond &&
         (Own.Through != All.Through || Own.Through == Channel::NamedBarrier ||
          (All.does(abi::Acquires) && Own.Handoffs & ~ReadsFlag)));
    if (IsUnknown || Own.Through != Channel::None)
      All.Through = IsUnknown ? Channel::Unknown : Own.Through;
    All.ByOneInstruction &= !IsSecond;
    All.Barrier = Barrier ? Barrier : All.Barrier;
    All.Handoffs |= Own.Handoffs;
    All.Reach = std::max(All.Reach, Own.Reach);
    All.HidesCopies |= Own.HidesCopies;
  }

  /// Returns false if the statement has to count as doing anything.
  bool add(const ptx::Statement &S) {
    const Opcode Op(S.Name, S.Modifiers);
    if (Op.is("call"))
      return false;
    const Synchronization Own = Op.classify(
        S.Operands.size() > (S.has("red") ? 3U : 1U), isResultUsed(S));
    addHandoffs(Own, S);
    HasBarrier |= Op.is("bar") || Op.is("barrier");
    // One strength stands for all of the statement's accesses.
    if (hasAddress(S) && !S.Name.starts_with("prefetch"))
      Accesses = Accesses.value_or(Own.Accesses) == Own.Accesses
                     ? Own.Accesses
                     : Strength::Untracked;
    if (Own.Is == SyncKind::None)
      return true;

    const bool IsCertain = !S.Guard && !Branches && All.Is == SyncKind::None;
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
  const ArrayRef<ptx::Statement> Body;
  SmallVector<const ptx::Statement *> Instructions;
  bool Branches, HasBarrier = false;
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
  return false;
}

abi::Scope reachOf(SyncScope::ID Scope, LLVMContext &Context) {
  const std::optional<StringRef> Name = Context.getSyncScopeName(Scope);
  return Name == "block"     ? abi::Scope::Block
         : Name == "cluster" ? abi::Scope::Cluster
                             : abi::Scope::Device;
}

Synchronization ofInstruction(Instruction &I) {
  const bool Reads = isUsedByProgram(I);
  const uint32_t Flags =
      (Reads ? ReadsFlag : 0) | (isa<LoadInst>(I) ? 0 : WritesFlag);
  const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
  if (!Scope)
    return I.isVolatile()
               ? through(abi::Channel::Memory, Flags, Strength::Volatile)
               : Synchronization();
  const abi::Scope Reach = reachOf(*Scope, I.getContext());
  if (isa<FenceInst>(I))
    return fence(Reach, *Scope == SyncScope::System);
  const Strength Atomic =
      Reach == abi::Scope::Block ? Strength::BlockAtomic : Strength::Atomic;
  const Synchronization Access =
      through(releases(I) && *Scope == SyncScope::System ? abi::Channel::Unknown
                                                         : abi::Channel::Memory,
              Flags, isa<LoadInst>(I) ? Strength::AtomicRead : Atomic);
  return releases(I) ? withRelease(Access, abi::Fences, Reach) : Access;
}

} // namespace

Synchronization Synchronization::unknown() {
  Synchronization Any = through(abi::Channel::Unknown, ReadsFlag | WritesFlag,
                                Strength::Untracked);
  Any.HidesCopies = true;
  return withRelease(Any, abi::Fences, abi::Scope::Device);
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

unsigned maskOperandOf(const CallBase &Intrinsic) {
  return Intrinsic.getCalledFunction()->getName().starts_with("llvm.nvvm.redux")
             ? Intrinsic.arg_size() - 1
             : 0;
}

void tagUnusedAtomics(Function &F) {
  for (Instruction &I : instructions(F))
    if (I.use_empty() && AtomicUpdate::of(I))
      I.setMetadata(UnusedTag, MDNode::get(F.getContext(), {}));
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
