// Plans which neighbouring markers share one branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckGroup.h"

#include "Analysis/InlinePTX.h"
#include "Analysis/StaticObject.h"
#include "OriginTracer.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Each span holds an address in registers until its access.
constexpr size_t MostSpans = 12;
/// Bounds the search for what an address needs.
constexpr size_t MostHoisted = 48;

/// Whether other threads, or the program, could tell that a check moved up
/// over \p I.
bool endsGroup(const Instruction &I) {
  if (classifyPlainPTX(I) != PlainPTX::No)
    return false;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return Call->isConvergent() ||
           (Call->mayHaveSideEffects() && !isAssumeLikeIntrinsic(Call) &&
            !isa<MemIntrinsic>(Call));
  return I.isVolatile() || I.isAtomic() || isa<AllocaInst>(I);
}

bool isLastingStore(Instruction &I) {
  Value *Pointer = nullptr;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Pointer = Store->getPointerOperand();
  else if (auto *Fill = dyn_cast<MemIntrinsic>(&I))
    Pointer = Fill->getRawDest();
  else
    return classifyPlainPTX(I) == PlainPTX::Stores;
  const auto Object = StaticObject::behind(baseOf(Pointer), I.getDataLayout());
  return !Object || !Object->diesWithKernel();
}

/// Or the last marker, if no access that it governs follows closely.
Instruction *lastRedirectedAccess(const CheckGroup &Group) {
  Instruction *Last = &Group.Members.back().Check.call();
  SmallPtrSet<Value *, 16> Governed;
  bool IsPastMarkers = false;
  for (Instruction *I = &Group.Members.front().Check.call(); !I->isTerminator();
       I = I->getNextNode()) {
    if (IsPastMarkers &&
        (Marker::of(*I) || (isa<CallInst, AllocaInst>(I) && endsGroup(*I))))
      break;
    const bool IsGoverned =
        any_of(I->operands(), [&](Value *V) { return Governed.contains(V); });
    if (Marker::of(*I) || (IsGoverned && !I->mayReadOrWriteMemory()))
      Governed.insert(I);
    else if (IsGoverned && IsPastMarkers)
      Last = I;
    IsPastMarkers |= I == Last;
  }
  return Last;
}

class GroupPlanner {
public:
  std::vector<CheckGroup> run(BasicBlock &Block) {
    for (Instruction &I : make_early_inc_range(Block)) {
      if (const std::optional<Marker> M = Marker::of(I)) {
        if (!IsOpen || !join(*M))
          open(*M);
      } else if (endsGroup(I)) {
        IsOpen = false;
      } else {
        PassedStore |= I.mayWriteToMemory();
        PassedLastingStore |= isLastingStore(I);
      }
    }
    for (CheckGroup &Group : Groups)
      if (Group.Members.front().Check.recovers())
        Group.CopiedUpTo = lastRedirectedAccess(Group);
    return std::move(Groups);
  }

private:
  void open(Marker M) {
    Groups.push_back({{Span(M)}, {{M, 0, 0}}});
    IsOpen = true;
    PassedStore = PassedLastingStore = false;
  }

  bool join(Marker M) {
    CheckGroup &Group = Groups.back();
    if (M.recovers() != Group.Members.front().Check.recovers())
      return false;
    // The precise path computes a member's position from its leader's.
    if (const Details ForReport = M.details();
        M.isCondition() && !hoist({ForReport.Subject, ForReport.Name}))
      return false;
    if (!hoist(M.size()))
      return false;
    Span Own(M);
    std::optional<int64_t> Distance;
    unsigned Index = 0;
    for (; Index < Group.Spans.size(); ++Index) {
      Distance = Group.Spans[Index].absorb(Own);
      if (Distance)
        break;
    }
    if (!Distance) {
      if (Group.Spans.size() == MostSpans ||
          !hoist(SmallVector<Value *>(M.call().args())))
        return false;
      Group.Spans.push_back(std::move(Own));
    }
    Group.Members.push_back({M, Index, Distance.value_or(0)});
    if (PassedLastingStore)
      Group.CopiedUpTo = &M.call();
    return true;
  }

  /// A load may go ahead of the group unless the group holds its check, which
  /// would have the load's own root.
  bool canHoistLoad(LoadInst &Load) const {
    Value *Base = baseOf(Load.getPointerOperand());
    return !PassedStore && isa<Argument, LoadInst>(Base) &&
           !StaticObject::behind(Base, Load.getDataLayout()) &&
           all_of(Groups.back().Spans, [&](const Span &S) {
             const Origin Object = S.leader().origin();
             auto *Root = dyn_cast<PtrToIntInst>(Object.Root);
             return Object.isStatic() ||
                    (Root && baseOf(Root->getPointerOperand()) != Base);
           });
  }

  bool hoist(ArrayRef<Value *> Operands) {
    Instruction &First = Groups.back().Members.front().Check.call();
    SmallSetVector<Instruction *, 16> Needed;
    auto Need = [&](auto &&Values) {
      for (Value *Operand : Values)
        if (auto *Def = dyn_cast<Instruction>(Operand);
            Def && Def->getParent() == First.getParent() &&
            !Def->comesBefore(&First))
          Needed.insert(Def);
    };
    Need(Operands);
    for (size_t Next = 0; Next < Needed.size(); ++Next) {
      Instruction &I = *Needed[Next];
      auto *Load = dyn_cast<LoadInst>(&I);
      if (Needed.size() > MostHoisted ||
          !(Load ? canHoistLoad(*Load)
                 : !I.mayReadOrWriteMemory() &&
                       isSafeToSpeculativelyExecute(&I)))
        return false;
      Need(I.operands());
    }
    SmallVector<Instruction *, 16> InOrder = Needed.takeVector();
    sort(InOrder,
         [](Instruction *A, Instruction *B) { return A->comesBefore(B); });
    for (Instruction *I : InOrder)
      I->moveBefore(First.getIterator());
    return true;
  }

  std::vector<CheckGroup> Groups;
  // The state of the last group.
  bool IsOpen = false;
  bool PassedStore = false;
  bool PassedLastingStore = false;
};

} // namespace

std::vector<CheckGroup> planGroups(BasicBlock &Block) {
  return GroupPlanner().run(Block);
}

} // namespace cudasan
