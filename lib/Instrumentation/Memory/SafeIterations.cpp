// Lets a pipelined loop skip its checks in the iterations that cannot fail.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SafeIterations.h"

#include "Analysis/InlinePTX.h"
#include "LoopPath.h"
#include "TensorCopies.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

bool startsAsyncOperation(const BasicBlock *Block) {
  return hasWarpgroupMultiply(*Block) ||
         any_of(*Block, [](const Instruction &I) {
           return spellingOf(I).contains("cp.async");
         });
}

class SafeIterationCounter {
public:
  SafeIterationCounter(Loop &L, ScalarEvolution &Evolution)
      : L(L), Builder(L.getHeader()->getContext(),
                      InstSimplifyFolder(L.getHeader()->getDataLayout())),
        Paths(L, Evolution, Builder) {
    Builder.SetInsertPoint(L.getLoopPreheader()->getTerminator());
  }

  void run(ArrayRef<CheckGroup *> Groups) {
    SmallVector<CheckGroup *> Covered;
    LoopCondition AllPass = {Builder.getTrue()};
    for (CheckGroup *Group : Groups)
      if (const std::optional<LoopCondition> Passes = emitPasses(*Group)) {
        AllPass.add(Builder, *Passes);
        Covered.push_back(Group);
      }
    Value *IsSafe = emitHolds(AllPass);
    for (CheckGroup *Group : Covered)
      Group->IsSafe = IsSafe;
  }

private:
  using Room = LoopCondition::Room;

  std::optional<LoopCondition> emitPasses(const CheckGroup &Group) {
    LoopCondition All = {Builder.getTrue()};
    for (const Span &S : Group.Spans) {
      const std::optional<LoopCondition> Passes = emitPasses(S);
      // What can never be shown would keep the other groups' checks too.
      if (!Passes || match(Passes->HoldsAtFirst, m_Zero()))
        return std::nullopt;
      All.add(Builder, *Passes);
    }
    return All;
  }

  std::optional<LoopCondition> emitPasses(const Span &S) {
    const Marker Leader = S.leader();
    if (Value *MayOverrun = mayOverrunTensor(Leader.size())) {
      Value *Limit = Paths.emitLimitOf(MayOverrun);
      if (!Limit)
        return std::nullopt;
      return LoopCondition{Builder.CreateIsNull(Limit)};
    }
    Value *Bytes = S.extent() ? Builder.getInt64(S.extent())
                              : Paths.emitLimitOf(Leader.size());
    Value *Begin = Paths.emitInvariant(Leader.origin().Begin);
    Value *End = Paths.emitInvariant(Leader.origin().End);
    std::optional<LoopPath> Path = Paths.emitPathOf(Leader.position());
    if (!Bytes || !Begin || !End || !Path)
      return std::nullopt;
    Path->Start = Builder.CreateAdd(Path->Start, Builder.getInt64(S.low()));
    LoopCondition Passes =
        Paths.emitStaysWithin(*Path, Begin, Builder.CreateSub(End, Bytes));
    // Otherwise that difference could wrap round.
    Passes.add(Builder,
               {Builder.CreateICmpULE(Bytes, Builder.getInt64(UINT32_MAX))});
    return Passes;
  }

  Value *emitMinimum(Value *Least, Value *Other) {
    return Least ? Builder.CreateBinaryIntrinsic(Intrinsic::umin, Least, Other)
                 : Other;
  }

  /// How many steps fit into the room, as an i32. Dividing in 32 bits needs no
  /// call. Both operands saturate, and the dividend at less than the divisor,
  /// so the count is never too high.
  Value *emitStepsWithin(const Room &Least) {
    auto Narrow = [&](Value *V, uint32_t Most) {
      return Builder.CreateTrunc(emitMinimum(V, Builder.getInt64(Most)),
                                 Builder.getInt32Ty());
    };
    Value *Step = Paths.emitStep(Least.Step);
    Value *GoesDown = Builder.CreateIsNeg(Step);
    Value *Length =
        Narrow(Builder.CreateSelect(GoesDown, Builder.CreateNeg(Step), Step),
               UINT32_MAX);
    return Builder.CreateUDiv(
        Narrow(Builder.CreateSelect(GoesDown, Least.Below, Least.Above),
               UINT32_MAX - 1),
        Builder.CreateBinaryIntrinsic(Intrinsic::umax, Length,
                                      Builder.getInt32(1)));
  }

  /// An i1 for use in the loop.
  Value *emitHolds(const LoopCondition &Asked) {
    // All that have the same step share a division.
    SmallMapVector<const SCEV *, Room, 4> LeastByStep;
    for (const Room &Each : Asked.Rooms) {
      Room &Least = LeastByStep[Each.Step];
      Least = {Each.Step, emitMinimum(Least.Below, Each.Below),
               emitMinimum(Least.Above, Each.Above)};
    }
    Value *Steps = nullptr;
    for (const Room &Least : make_second_range(LeastByStep))
      Steps = emitMinimum(Steps, emitStepsWithin(Least));
    if (!Steps)
      return Asked.HoldsAtFirst;
    return emitCountdown(Builder.CreateSelect(
        Asked.HoldsAtFirst, Builder.CreateAdd(Steps, Builder.getInt32(1)),
        Builder.getInt32(0)));
  }

  /// True in the first \p Count iterations.
  Value *emitCountdown(Value *Count) {
    BasicBlock *Header = L.getHeader();
    IRBuilder<> InLoop(Header, Header->begin());
    PHINode *Left = InLoop.CreatePHI(Count->getType(), 2, "cudasan.safe");
    InLoop.SetInsertPoint(Header->getFirstInsertionPt());
    Value *Next = InLoop.CreateBinaryIntrinsic(Intrinsic::usub_sat, Left,
                                               InLoop.getInt32(1));
    for (BasicBlock *From : predecessors(Header))
      Left->addIncoming(L.contains(From) ? Next : Count, From);
    return InLoop.CreateIsNotNull(Left);
  }

  Loop &L;
  IRBuilder<InstSimplifyFolder> Builder;
  LoopPathEmitter Paths;
};

} // namespace

void findSafeIterations(Function &F, MutableArrayRef<CheckGroup> Groups,
                        FunctionAnalysisManager &Analyses) {
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  SmallPtrSet<Loop *, 4> Pipelined;
  for (BasicBlock &Block : F)
    if (Loop *L = Loops.getLoopFor(&Block); L && startsAsyncOperation(&Block))
      Pipelined.insert(L);
  if (Pipelined.empty())
    return;

  SmallMapVector<Loop *, SmallVector<CheckGroup *>, 4> GroupsByLoop;
  for (CheckGroup &Group : Groups) {
    Loop *L = Loops.getLoopFor(Group.Members.front().Check.call().getParent());
    // It may be in a loop that only waits for a barrier.
    while (L && !Pipelined.contains(L))
      L = L->getParentLoop();
    if (L)
      GroupsByLoop[L].push_back(&Group);
  }
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  for (const auto &[L, Within] : GroupsByLoop)
    if (L->getLoopPreheader() ||
        InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr,
                               /*PreserveLCSSA=*/false))
      SafeIterationCounter(*L, Evolution).run(Within);
}

} // namespace cudasan
