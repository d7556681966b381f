// Turns each group of markers into one branch, with a precise path behind it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/CheckGroup.h"
#include "cudasan/Instrumentation/Memory/LookUpPlacement.h"
#include "cudasan/Instrumentation/Memory/ReportBlock.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "cudasan/Instrumentation/ProductFusion.h"
#include "cudasan/Instrumentation/SourceFrames.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The fast condition only says that all is well. Otherwise the precise path
/// tries the members in order, and reports the first bad one. It comes back
/// where a biased pointer has failed its root's bounds rightly.
class GroupEmitter {
public:
  GroupEmitter(const CheckGroup &Group, ReportBlock &Report, ModuleState &State)
      : Group(Group), Report(Report), State(State),
        First(Group.Members.front().Check.call()), Builder(&First),
        Resolved(Group.Spans.size()) {}

  void run() {
    Value *AllInBounds = nullptr;
    for (const Span &S : Group.Spans) {
      Value *InBounds =
          S.emitIsInBounds(Builder, S.leader().position(), S.leader().origin());
      AllInBounds =
          AllInBounds ? Builder.CreateAnd(AllInBounds, InBounds) : InBounds;
    }
    BasicBlock *Head = First.getParent();
    BasicBlock *Fast = Head->splitBasicBlock(&First, "cudasan.ok");
    BasicBlock *Precise = createBlock();
    Head->getTerminator()->eraseFromParent();
    Builder.SetInsertPoint(Head);
    branchOn(AllInBounds, Fast, Precise);

    Builder.SetInsertPoint(Precise);
    if (Group.HasLastingStore)
      emitCheckedCopy(*Fast);
    else
      emitChecksAlone(*Fast);
    for (const CheckGroup::Member &M : Group.Members)
      M.Check.call().eraseFromParent();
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

  /// Static bounds are final, so one of the members has to fail, unless it need
  /// only overlap them.
  bool canComeBack() const {
    return any_of(Group.Members,
                  [](const CheckGroup::Member &M) {
                    return M.Check.mayEnclose();
                  }) ||
           !all_of(Group.Spans, [](const Span &S) {
             return S.leader().origin().isStatic();
           });
  }

  void emitChecksAlone(BasicBlock &Fast) {
    for (const CheckGroup::Member &M : Group.Members)
      emitPreciseCheck(M);
    if (canComeBack())
      Builder.CreateBr(&Fast);
  }

  /// Repeats the code between the markers, so that its stores happen in turn.
  void emitCheckedCopy(BasicBlock &Fast) {
    BasicBlock *Rest = Fast.splitBasicBlock(
        Group.Members.back().Check.call().getNextNode(), "cudasan.join");
    ValueToValueMapTy Copies;
    const CheckGroup::Member *Next = Group.Members.begin();
    for (Instruction &I : drop_end(Fast)) {
      if (&I == &Next->Check.call()) {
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

  void emitPreciseCheck(const CheckGroup::Member &M) {
    const Marker Leader = Group.Spans[M.Span].leader();
    Builder.SetCurrentDebugLocation(M.Check.call().getDebugLoc());
    // Constant distances stay within one object, so one lookup serves a span.
    std::optional<Origin> &Object = Resolved[M.Span];
    if (!Object)
      Object = Leader.origin().isStatic()
                   ? Leader.origin()
                   : runtime::emitResolve(Builder, Leader.position(),
                                          Leader.origin());

    Value *Position = emitOffsetBy(Builder, Leader.position(), M.Distance);
    BasicBlock *Bad = Report.entryFor({Builder.getInt32(describe(M.Check)),
                                       Position, M.Check.size(), *Object});
    if (&M == &Group.Members.back() && !canComeBack()) {
      Builder.CreateBr(Bad);
      return;
    }
    BasicBlock *Good = createBlock();
    const auto Emit = M.Check.mayEnclose() ? emitOverlaps : emitIsInBounds;
    branchOn(Emit(Builder, Position, M.Check.size(), *Object), Good, Bad);
    Builder.SetInsertPoint(Good);
  }

  SiteTable::Chain describe(Marker M) {
    SourceAccess &Access = State.Accesses[M.access()];
    Access.Checked = true;
    SiteTable::Chain Site = describeFrames(
        M.call(), State.Functions[Access.Function].MangledName, State);
    if (!M.argumentName().empty())
      Site = State.Sites.prepend(abi::Field::Argument, M.argumentName(), Site);
    return State.Sites.prepend(
        abi::Field::Access, Access.Kind == AccessKind::Read ? "READ" : "WRITE",
        Site);
  }

  const CheckGroup &Group;
  ReportBlock &Report;
  ModuleState &State;
  CallInst &First;
  IRBuilder<> Builder;
  SmallVector<std::optional<Origin>> Resolved;
};

} // namespace

void emitChecks(Function &F, FunctionAnalysisManager &Analyses,
                ModuleState &State) {
  sinkLookUps(F, Analyses.getResult<DominatorTreeAnalysis>(F),
              Analyses.getResult<LoopAnalysis>(F));

  ReportBlock Report(F);
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    const std::vector<CheckGroup> Groups = planGroups(*Block);
    if (Groups.empty())
      continue;
    SmallPtrSet<Instruction *, 16> Splits;
    for (const CheckGroup &Group : Groups) {
      Splits.insert(&Group.Members.front().Check.call());
      if (Group.HasLastingStore)
        Splits.insert(&Group.Members.back().Check.call());
    }
    fuseProductsAcross(*Block,
                       [&](Instruction &I) { return Splits.contains(&I); });
    // From the end, so that each split moves few instructions.
    for (const CheckGroup &Group : reverse(Groups))
      GroupEmitter(Group, Report, State).run();
  }
}

} // namespace cudasan
