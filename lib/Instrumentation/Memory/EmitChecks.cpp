// Turns each group of markers into one branch, with a precise path behind it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckGroup.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/ProductFusion.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "LookUpPlacement.h"
#include "ReportBlock.h"
#include "Stages.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cudasan {
namespace {

/// What the groups of one function share.
struct FunctionChecks {
  BoundedEntry *Entry;
  Trace Path;
  Value *Variables;
};

/// The fast condition only says that all is well. Otherwise the precise path
/// tries the members in order, and reports the first bad one. It comes back
/// where a biased pointer has failed its root's bounds rightly.
class GroupEmitter {
public:
  GroupEmitter(const CheckGroup &Group, const FunctionChecks &Shared,
               ModuleState &State)
      : Group(Group), Shared(Shared), State(State),
        First(Group.Members.front().Check.call()), Builder(&First),

        Resolved(Group.Spans.size()) {}

  void run() {
    Value *AllInBounds = nullptr;
    for (const Span &S : Group.Spans) {
      Value *InBounds = S.emitIsInBounds(Builder, Shared.Entry);
      AllInBounds =
          AllInBounds ? Builder.CreateAnd(AllInBounds, InBounds) : InBounds;
    }
    BasicBlock *Head = First.getParent();
    BasicBlock *Fast = Head->splitBasicBlock(&First, "cudasan.ok");
    Report.emplace(*Fast, Shared.Path, State.Opts);
    BasicBlock *Precise = createBlock();
    Head->getTerminator()->eraseFromParent();
    Builder.SetInsertPoint(Head);
    branchOn(AllInBounds, Fast, Precise);

    Builder.SetInsertPoint(Precise);
    if (Group.Members.front().Check.recovers())
      emitRecoveringChecks();
    if (Group.CopiedUpTo)
      emitCheckedCopy(*Fast);
    else
      emitChecksAlone(*Fast);
    for (const CheckGroup::Member &M : Group.Members)
      Marker(M.Check).erase();
  }

private:
  BasicBlock *createBlock() {
    return BasicBlock::Create(First.getContext(), "cudasan.precise",
                              First.getFunction());
  }

  void branchOn(Value *Good, BasicBlock *Likely, BasicBlock *Unlikely) {
    Builder.CreateCondBr(
        Good, Likely, Unlikely,
        MDBuilder(First.getContext()).createLikelyBranchWeights());
  }

  /// Otherwise one of the members has to fail.
  bool canComeBack() const {
    return any_of(Group.Members,
                  [](const CheckGroup::Member &M) {
                    return M.Check.mayEnclose() || M.Check.recovers();
                  }) ||
           !all_of(Group.Spans, [](const Span &S) {
             return S.isExact() && S.leader().origin().isFinal();
           });
  }

  void emitChecksAlone(BasicBlock &Fast) {
    for (const CheckGroup::Member &M : Group.Members)
      emitPreciseCheck(M);
    if (canComeBack())
      Builder.CreateBr(&Fast);
  }

  /// An access with several checks counts as one fault, that of the first.
  void emitRecoveringChecks() {
    SmallVector<Value *> Results;
    SmallPtrSet<Value *, 4> RootsOfAccess;
    const CheckGroup::Member *Previous = nullptr;
    for (const CheckGroup::Member &M : Group.Members) {
      const bool IsSameAccess = Previous &&
                                Previous->Check.access() == M.Check.access() &&
                                !RootsOfAccess.contains(M.Check.origin().Root);
      if (!IsSameAccess)
        RootsOfAccess.clear();
      RootsOfAccess.insert(M.Check.origin().Root);
      Previous = &M;

      const Fault Bad = emitFault(M);
      Value *Passed = emitPasses(M, Bad);
      Value *HasFailed =
          IsSameAccess ? Builder.CreateNot(Results.back()) : Builder.getFalse();
      Results.push_back(IsSameAccess ? Builder.CreateAnd(Results.back(), Passed)
                                     : Passed);
      BasicBlock *Count = createBlock(), *Next = createBlock();
      branchOn(Builder.CreateOr(Passed, HasFailed), Next, Count);
      Builder.SetInsertPoint(Count);
      runtime::emitRecover(Builder, Shared.Path, Bad);
      Builder.CreateBr(Next);
      Builder.SetInsertPoint(Next);
    }
    for (const auto &[M, Result] : zip_equal(Group.Members, Results))
      Copies[&M.Check.call()] = Result;
  }

  void emitCheckedCopy(BasicBlock &Fast) {
    BasicBlock *Rest =
        Fast.splitBasicBlock(Group.CopiedUpTo->getNextNode(), "cudasan.join");
    const CheckGroup::Member *Next = Group.Members.begin();
    for (Instruction &I : drop_end(Fast)) {
      if (const std::optional<Marker> M = Marker::of(I)) {
        if (!M->recovers())
          emitPreciseCheck(*Next++);
        continue;
      }
      Builder.SetCurrentDebugLocation(I.getDebugLoc());
      Instruction *Copy = Builder.Insert(I.clone());
      RemapInstruction(Copy, Copies,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      Copies[&I] = Copy;
    }
    if (!canComeBack())
      return;

    BasicBlock *CopyEnd = Builder.CreateBr(Rest)->getParent();
    Builder.SetInsertPoint(Rest->begin());
    for (Instruction &I : Fast) {
      if (!I.isUsedOutsideOfBlock(&Fast))
        continue;
      PHINode *Either = Builder.CreatePHI(I.getType(), 2);
      I.replaceUsesOutsideBlock(Either, &Fast);
      Either->addIncoming(&I, &Fast);
      Either->addIncoming(Copies[&I], CopyEnd);
    }
  }

  /// What a report of \p M would say.
  Fault emitFault(const CheckGroup::Member &M) {
    const Marker Leader = Group.Spans[M.Span].leader();
    Builder.SetCurrentDebugLocation(M.Check.call().getDebugLoc());
    Fault Bad = {Builder.getInt32(describe(M.Check)),
                 emitOffsetBy(Builder, Leader.position(), M.Distance),
                 M.Check.size(),
                 Leader.origin(),
                 {Builder.getInt64(0), Builder.getInt64(0)}};
    if (M.Check.isCondition()) {
      Bad.Size = Builder.getInt64(State.Accesses[M.Check.access()].Size);
      Bad.ForReport = M.Check.details();
    }
    if (Bad.Object.isFinal())
      return Bad;

    // Constant distances stay within one object, so one lookup serves a span.
    std::optional<Origin> &Object = Resolved[M.Span];
    if (!Object) {
      int64_t Lowest = 0, Highest = 0;
      for (const CheckGroup::Member &Other : Group.Members)
        if (Other.Span == M.Span) {
          Lowest = std::min(Lowest, Other.Distance);
          Highest = std::max(Highest, Other.Distance);
        }
      Object = runtime::emitResolve(Builder, Shared.Path, Shared.Variables, Bad,
                                    -Lowest, Highest);
    }
    Bad.Object = *Object;
    return Bad;
  }

  Value *emitPasses(const CheckGroup::Member &M, const Fault &Bad) {
    const auto Emit = M.Check.mayEnclose() ? emitOverlaps : emitIsInBounds;
    return Emit(Builder, Bad.Position, M.Check.size(), Bad.Object);
  }

  void emitPreciseCheck(const CheckGroup::Member &M) {
    const Fault Bad = emitFault(M);
    BasicBlock *Failed = Report->entryFor(Bad);
    if (&M == &Group.Members.back() && !canComeBack()) {
      Builder.CreateBr(Failed);
      return;
    }
    BasicBlock *Good = createBlock();
    branchOn(emitPasses(M, Bad), Good, Failed);
    Builder.SetInsertPoint(Good);
  }

  SiteTable::Chain describe(Marker M) {
    SourceAccess &Access = State.Accesses[M.access()];
    Access.Checked = true;
    const bool Writes =
        Access.IsOfView ? M.isOfViewWrite() : Access.Kind == AccessKind::Write;
    const SiteTable::Chain Site = State.Sites.prepend(
        abi::Field::Access, Writes ? "WRITE" : "READ",
        describeFrames(M.call(), State.Functions[Access.Function].MangledName,
                       State));
    return M.argumentName().empty()
               ? Site
               : State.Sites.prepend(abi::Field::Argument, M.argumentName(),
                                     Site);
  }

  const CheckGroup &Group;
  const FunctionChecks &Shared;
  ModuleState &State;
  CallInst &First;
  IRBuilder<> Builder;
  std::optional<ReportBlock> Report;
  SmallVector<std::optional<Origin>> Resolved;
  ValueToValueMapTy Copies;
};

} // namespace

void emitChecks(Function &F, BoundedEntry *Entry,
                FunctionAnalysisManager &Analyses, ModuleState &State) {
  sinkLookUps(F, Analyses.getResult<DominatorTreeAnalysis>(F),
              Analyses.getResult<LoopAnalysis>(F));

  if (!Marker::existsIn(F))
    return;
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const FunctionChecks Shared = {Entry, emitTrace(Builder),
                                 variablesOf(F, State)};
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    const std::vector<CheckGroup> Groups = planGroups(*Block);
    if (Groups.empty())
      continue;
    SmallPtrSet<Instruction *, 16> Splits;
    for (const CheckGroup &Group : Groups) {
      Splits.insert(&Group.Members.front().Check.call());
      if (Group.CopiedUpTo)
        Splits.insert(Group.CopiedUpTo);
    }
    fuseProductsAcross(*Block,
                       [&](Instruction &I) { return Splits.contains(&I); });
    // From the end, so that each split moves few instructions.
    for (const CheckGroup &Group : reverse(Groups))
      GroupEmitter(Group, Shared, State).run();
  }
}

} // namespace cudasan
