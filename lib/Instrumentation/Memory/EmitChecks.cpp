// Turns each group of markers into one branch, with a call behind it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ArrayProofs.h"
#include "GroupRecord.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/ProductFusion.h"
#include "SafeIterations.h"
#include "Sinking.h"
#include "Stages.h"
#include "cudasan/ABI/Groups.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cudasan {
namespace {

using runtime::GroupCall;

constexpr StringLiteral CheckTag = "cudasan.check";

/// The local memory in which all groups of a function pass their values.
class GroupFrame {
public:
  explicit GroupFrame(IRBuilderBase &AtEntry)
      : Words(AtEntry.CreateAlloca(AtEntry.getInt64Ty(), nullptr,
                                   "cudasan.frame")) {}

  /// Returns the frame's address.
  Value *emitStores(IRBuilderBase &Builder, ArrayRef<Value *> Stored) {
    Count = std::max(Count, abi::GroupWorkWords + Stored.size());
    Words->setAllocatedType(ArrayType::get(Builder.getInt64Ty(), Count));
    Value *Address = Builder.CreateAddrSpaceCast(
        Words, Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
    for (const auto [Index, V] : enumerate(Stored))
      Builder.CreateStore(
          V, Builder.CreateConstInBoundsGEP1_64(Builder.getInt64Ty(), Address,
                                                abi::GroupWorkWords + Index));
    return Address;
  }

private:
  AllocaInst *Words;
  size_t Count = 0;
};

/// The branch's condition only says that all is well. Otherwise the device
/// runtime tries the members in order, and reports the first bad one. It comes
/// back where a biased pointer has failed its root's bounds rightly.
///
/// Each group has a call of its own. For one that a kernel's groups share,
/// ptxas fills the arguments on the fast paths, and makes lanes wait for each
/// other there instead of at the end of their loop.
class GroupEmitter {
public:
  GroupEmitter(const CheckGroup &Group, const FunctionChecks &Shared,
               GroupFrame &Frame, ModuleState &State)
      : Group(Group), Shared(Shared), Frame(Frame), State(State),
        First(Group.Members.front().Check.call()), Builder(&First) {}

  BranchInst *run() {
    BasicBlock *Start = First.getParent();
    if (Group.IsSafe) {
      Start->splitBasicBlock(&First, "cudasan.check");
      Builder.SetInsertPoint(&First);
    }
    Value *AllInBounds = emitForAllSpans(&Span::emitIsInBounds);
    BasicBlock *Head = First.getParent();
    BasicBlock *Fast = Head->splitBasicBlock(&First, "cudasan.ok");
    BasicBlock *Failed = BasicBlock::Create(
        First.getContext(), "cudasan.failed", First.getFunction());
    BranchInst *Branch = endWithBranch(*Head, AllInBounds, *Fast, *Failed);
    if (Group.IsSafe)
      Branch = endWithBranch(*Start, Group.IsSafe, *Fast, *Head);

    Builder.SetInsertPoint(Failed);
    emitFailurePath(*Fast);
    for (const CheckGroup::Member &M : Group.Members)
      Marker(M.Check).erase();
    return Branch;
  }

private:
  BranchInst *endWithBranch(BasicBlock &Block, Value *IsUsual,
                            BasicBlock &Usual, BasicBlock &Rare) {
    Block.getTerminator()->eraseFromParent();
    Builder.SetInsertPoint(&Block);
    BranchInst *Branch = Builder.CreateCondBr(
        IsUsual, &Usual, &Rare,
        MDBuilder(First.getContext()).createLikelyBranchWeights());
    Branch->setMetadata(CheckTag, MDNode::get(First.getContext(), {}));
    return Branch;
  }

  Value *emitForAllSpans(Value *(Span::*Test)(IRBuilderBase &, BoundedEntry *)
                             const) {
    Value *All = nullptr;
    for (const Span &S : Group.Spans) {
      Value *Holds = (S.*Test)(Builder, Shared.Entry);
      All = All ? Builder.CreateAnd(All, Holds) : Holds;
    }
    return All;
  }

  /// Going back without a call leaves the kernel all of its registers.
  void emitSecondLook(BasicBlock &Fast) {
    BasicBlock *Bad = BasicBlock::Create(First.getContext(), "cudasan.bad",
                                         First.getFunction());
    Builder
        .CreateCondBr(emitForAllSpans(&Span::emitIsExactlyInBounds), &Fast, Bad)
        ->setMetadata(CheckTag, MDNode::get(First.getContext(), {}));
    Builder.SetInsertPoint(Bad);
  }

  GroupCall kindOfCall() const {
    if (Group.Members.front().Check.recovers())
      return GroupCall::Recover;
    const bool MustFail = none_of(Group.Members,
                                  [](const CheckGroup::Member &M) {
                                    return M.Check.mayStartBeforeObject();
                                  }) &&
                          all_of(Group.Spans, [](const Span &S) {
                            return S.leader().origin().isFinal();
                          });
    return MustFail ? GroupCall::Report : GroupCall::Judge;
  }

  void emitFailurePath(BasicBlock &Fast) {
    const GroupCall Kind = kindOfCall();
    if (Kind == GroupCall::Report &&
        !all_of(Group.Spans, std::mem_fn(&Span::isExact)))
      emitSecondLook(Fast);
    const GroupRecord Record = recordGroup(Builder, Group, Shared, State);
    Value *Result = runtime::emitGroupCall(
        Builder, Kind, Frame.emitStores(Builder, Record.Stored), Record.Group);
    if (Kind == GroupCall::Recover)
      return emitRedirectedCopy(Fast, Result);
    if (Kind == GroupCall::Report && State.Opts.RunsOnCpu) {
      Builder.CreateUnreachable();
      return;
    }
    // ptxas takes any call to return, and needs the exit. LLVM must not see
    // one, or it would sink the arithmetic before each check to after the last.
    if (Kind == GroupCall::Report)
      Builder
          .CreateCall(
              InlineAsm::get(FunctionType::get(Builder.getVoidTy(), false),
                             "exit;", "", /*hasSideEffects=*/true))
          ->setNoSanitizeMetadata();
    Builder.CreateBr(&Fast);
  }

  /// Only this copy of the group's accesses has to test the members' results.
  void emitRedirectedCopy(BasicBlock &Fast, Value *FailedMembers) {
    ValueToValueMapTy Copies;
    for (const auto &[Index, M] : enumerate(Group.Members))
      Copies[&M.Check.call()] = Builder.CreateIsNull(
          Builder.CreateAnd(FailedMembers, uint64_t{1} << Index));

    BasicBlock *Rest =
        Fast.splitBasicBlock(Group.CopiedUpTo->getNextNode(), "cudasan.join");
    for (Instruction &I : drop_end(Fast)) {
      if (Marker::of(I))
        continue;
      Builder.SetCurrentDebugLocation(I.getDebugLoc());
      Instruction *Copy = Builder.Insert(I.clone());
      RemapInstruction(Copy, Copies,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      Copies[&I] = Copy;
    }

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

  const CheckGroup &Group;
  const FunctionChecks &Shared;
  GroupFrame &Frame;
  ModuleState &State;
  CallInst &First;
  IRBuilder<> Builder;
};

} // namespace

bool endsInMemoryCheck(const BasicBlock &Block) {
  return Block.getTerminator()->hasMetadata(CheckTag);
}

void emitChecks(Function &F, BoundedEntry *Entry,
                FunctionAnalysisManager &Analyses, ModuleState &State) {
  if (Entry)
    proveArrays(*Entry, State);
  sinkLookUps(F, Analyses.getResult<DominatorTreeAnalysis>(F),
              Analyses.getResult<LoopAnalysis>(F));

  if (!Marker::existsIn(F))
    return;
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  GroupFrame Frame(Builder);
  const FunctionChecks Shared = {Entry, emitTrace(Builder),
                                 variablesOf(F, State)};
  std::vector<CheckGroup> Groups = planGroups(F, Entry);
  if (!F.hasOptNone())
    findSafeIterations(F, Groups, Analyses);

  SmallPtrSet<Instruction *, 16> Splits;
  SmallSetVector<BasicBlock *, 16> SplitBlocks;
  for (const CheckGroup &Group : Groups) {
    Instruction &First = Group.Members.front().Check.call();
    Splits.insert(&First);
    SplitBlocks.insert(First.getParent());
    if (Group.CopiedUpTo)
      Splits.insert(Group.CopiedUpTo);
  }
  for (BasicBlock *Block : SplitBlocks)
    fuseProductsAcross(*Block,
                       [&](Instruction &I) { return Splits.contains(&I); });
  // From the end, so that each split moves few instructions.
  SmallVector<BranchInst *> Branches;
  for (const CheckGroup &Group : reverse(Groups))
    Branches.push_back(GroupEmitter(Group, Shared, Frame, State).run());
  sinkTensorMeasures(F);
  if (!F.hasOptNone())
    sinkAddresses(F, Branches);
  Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace cudasan
