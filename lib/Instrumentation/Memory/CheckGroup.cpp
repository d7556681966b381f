// Plans which neighbouring markers share one branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckGroup.h"

#include "Analysis/StaticObject.h"
#include "ArrayProofs.h"
#include "CheckMotion.h"
#include "OriginTracer.h"
#include "cudasan/ABI/Groups.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace cudasan {
namespace {

/// A span holds its index or its address in registers until its access.
constexpr unsigned MostRegisters = 16;
/// Keeps what a group stores, and its constants, within an abi::GroupValue.
constexpr size_t MostMembers = 1024;
/// Bounds the search for what an address needs.
constexpr size_t MostHoisted = 48;

bool isFloatingPoint(const Instruction &I) {
  return any_of(I.operand_values(), [](const Value *Operand) {
    return Operand->getType()->isFPOrFPVectorTy();
  });
}

unsigned lineOf(const Instruction &I) {
  return I.getDebugLoc() ? I.getDebugLoc().getLine() : 0;
}

/// Or the last marker, if no access that it governs follows closely.
Instruction *lastRedirectedAccess(const CheckGroup &Group,
                                  CheckMotion &Motion) {
  Instruction *Last = &Group.Members.back().Check.call();
  SmallPtrSet<Value *, 16> Governed;
  bool IsPastMarkers = false;
  for (Instruction *I = &Group.Members.front().Check.call(); !I->isTerminator();
       I = I->getNextNode()) {
    if (IsPastMarkers && (Marker::of(*I) || (isa<CallInst, AllocaInst>(I) &&
                                             !Motion.mayCopy(*I))))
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
  explicit GroupPlanner(const BoundedEntry *Entry) : Entry(Entry) {}

  std::vector<CheckGroup> run(Function &F) {
    SmallPtrSet<BasicBlock *, 32> Planned;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (IsOpen = false; Block && Planned.insert(Block).second;) {
        plan(*Block);
        const std::optional<Hammock> Next = Motion.hammockAfter(*Block);
        if (!Next || !(IsOpen || Motion.leadsToMarker(*Next->Join)))
          break;
        for (const Hammock::Side &Side : Next->Sides) {
          Planned.insert(Side.Block);
          plan(*Side.Block, &Side);
        }
        Block = Next->Join;
      }
    // Even unreachable code must not keep its markers.
    for (BasicBlock &Block : F)
      if (IsOpen = false; !Planned.contains(&Block))
        plan(Block);

    for (CheckGroup &Group : Groups)
      if (Group.Members.front().Check.recovers())
        Group.CopiedUpTo = lastRedirectedAccess(Group, Motion);
    return std::move(Groups);
  }

private:
  void plan(BasicBlock &Block, const Hammock::Side *Side = nullptr) {
    for (Instruction &I : make_early_inc_range(Block)) {
      const std::optional<Marker> M = Marker::of(I);
      if (M && !(Side ? joinFromSide(*M, *Side) : IsOpen && join(*M))) {
        open(*M);
        Side = nullptr;
      }
      if (!M && IsOpen)
        IsOpen = mayPass(I);
      if (IsOpen)
        Passed[&I] = {++PassedCount, Side != nullptr};
      PassedStore |= !M && I.mayWriteToMemory();
    }
    // A group that starts in a side of a hammock ends there.
    IsOpen = IsOpen && !first().getParent()->getSingleSuccessor();
  }

  Instruction &first() const {
    return Groups.back().Members.front().Check.call();
  }

  bool mayPass(Instruction &I) {
    return Groups.back().Members.front().Check.recovers()
               ? !I.isTerminator() && Motion.mayCopy(I)
               : Motion.mayCross(I);
  }

  void open(Marker M) {
    Groups.push_back({{Span(M)}, {{M, 0, 0}}});
    IsOpen = true;
    PassedStore = false;
    Passed.clear();
    Held.clear();
    Registers = 0;
    hold(Groups.back().Spans.front());
  }

  /// Whether there are registers for what \p S compares.
  bool hold(const Span &S) {
    const std::optional<ScaledIndex> Offset = S.index(Entry);
    if (Held.insert(Offset ? Offset->Index : S.leader().position()).second)
      Registers += Offset ? 1 : 2;
    return Registers <= MostRegisters;
  }

  /// Checks an access of \p Side ahead of the branch, with a size of zero where
  /// the branch goes the other way. ptxas can then predicate the access, and
  /// issue it together with its neighbours, as in the plain build.
  bool joinFromSide(Marker M, const Hammock::Side &Side) {
    if (M.recovers() || !M.constantSize())
      return false;
    Value *Size = M.size();
    Instruction *&Either = SizesBySide[{Side.Block, Size}];
    if (!Either) {
      Value *Zero = Constant::getNullValue(Size->getType());
      Either = SelectInst::Create(
          Side.Branch->getCondition(), Side.IsTaken ? Size : Zero,
          Side.IsTaken ? Zero : Size, "", Side.Branch->getIterator());
      Passed[Either] = {++PassedCount, false};
    }
    M.setSize(Either);
    if (IsOpen ? join(M) : openAt(*Side.Branch, M))
      return true;
    M.setSize(Size);
    return false;
  }

  bool openAt(BranchInst &Branch, Marker M) {
    // A check that is left in the first side must come before the second's.
    if (!Groups.empty() &&
        first().getParent()->getSinglePredecessor() == Branch.getParent())
      return false;
    Passed.clear();
    for (Instruction &I :
         make_range(M.call().getParent()->begin(), M.call().getIterator()))
      Passed[&I] = {++PassedCount, true};
    if (!hoist(SmallVector<Value *>(M.call().args()), Branch))
      return false;
    auto Left = std::move(Passed);
    M.call().moveBefore(Branch.getIterator());
    open(M);
    Passed = std::move(Left);
    PassedStore = true;
    return true;
  }

  bool join(Marker M) {
    CheckGroup &Group = Groups.back();
    if (M.recovers() != Group.Members.front().Check.recovers() ||
        Group.Members.size() ==
            (M.recovers() ? abi::MostRecoveringMembers : MostMembers))
      return false;
    // A debugger shows the group at its first member's line.
    if (M.call().getFunction()->hasOptNone() &&
        lineOf(M.call()) != lineOf(first()))
      return false;
    // The runtime computes a member's position from its leader's.
    if (const Details ForReport = M.details();
        M.isCondition() && !hoist({ForReport.Subject, ForReport.Name}, first()))
      return false;
    if (!hoist(M.size(), first()))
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
      if (Group.Spans.size() == abi::MostGroupSpans || !hold(Own) ||
          !hoist(SmallVector<Value *>(M.call().args()), first()))
        return false;
      Group.Spans.push_back(std::move(Own));
    }
    Group.Members.push_back({M, Index, Distance.value_or(0)});
    return true;
  }

  /// A load may go ahead of the group unless the group holds its check, which
  /// would have the load's own root.
  bool canHoistLoad(LoadInst &Load) const {
    // There, a subscript's check may stand for that of the address.
    if (Entry && hasArrayProofs(*Entry))
      return false;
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

  /// A lookup is too slow to make where it may not be needed. A product is
  /// fused only into a sum of its own block, so floating-point code has to stay
  /// there.
  bool canHoist(Instruction &I, const Instruction &Before) const {
    if (I.getParent() != Before.getParent() && isFloatingPoint(I))
      return false;
    const bool IsConditional = Passed.lookup(&I).IsConditional;
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return !IsConditional && canHoistLoad(*Load);
    if (runtime::measuresTensorCopy(I))
      return !I.mayReadOrWriteMemory();
    return !I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I) &&
           !(IsConditional && runtime::isLookUp(I));
  }

  bool hoist(ArrayRef<Value *> Operands, Instruction &Before) {
    SmallSetVector<Instruction *, 16> Needed;
    auto Need = [&](auto &&Values) {
      for (Value *Operand : Values)
        if (auto *Def = dyn_cast<Instruction>(Operand); Passed.contains(Def))
          Needed.insert(Def);
    };
    Need(Operands);
    for (size_t Next = 0; Next < Needed.size(); ++Next) {
      if (Needed.size() > MostHoisted || !canHoist(*Needed[Next], Before))
        return false;
      Need(Needed[Next]->operands());
    }
    SmallVector<Instruction *, 16> InOrder = Needed.takeVector();
    sort(InOrder, [&](Instruction *A, Instruction *B) {
      return Passed.lookup(A).Number < Passed.lookup(B).Number;
    });
    for (Instruction *I : InOrder) {
      if (Passed.lookup(I).IsConditional)
        I->dropUBImplyingAttrsAndMetadata();
      I->moveBefore(Before.getIterator());
      Passed.erase(I);
    }
    return true;
  }

  const BoundedEntry *Entry;
  CheckMotion Motion;
  std::vector<CheckGroup> Groups;
  DenseMap<std::pair<BasicBlock *, Value *>, Instruction *> SizesBySide;

  // The state of the last group.
  bool IsOpen = false;
  bool PassedStore = false;
  struct Place {
    unsigned Number;
    bool IsConditional;
  };
  /// The instructions that come after its first member.
  DenseMap<Instruction *, Place> Passed;
  unsigned PassedCount = 0;
  SmallPtrSet<Value *, 16> Held;
  unsigned Registers = 0;
};

} // namespace

std::vector<CheckGroup> planGroups(Function &F, const BoundedEntry *Entry) {
  return GroupPlanner(Entry).run(F);
}

} // namespace cudasan
