// Finds loops that may wait for a flag in global memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SpinLoops.h"

#include "AtomicUpdate.h"
#include "FlagAccess.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// Looks through changes of type, and from a cmpxchg's old value to it.
Value *stripCopies(Value *V) {
  while (isa<BitCastInst, PtrToIntInst, IntToPtrInst, FreezeInst>(V) ||
         match(V, m_ExtractValue<0>(m_Value())))
    V = cast<User>(V)->getOperand(0);
  return V;
}

/// Whether each repeat of \p Loop takes \p Expected afresh from memory.
bool isReadAgain(Value *Expected, const Cycle &Loop) {
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(stripCopies(Expected));
  bool HasRead = false;
  for (size_t I = 0; I < Sources.size(); ++I) {
    auto *Source = dyn_cast<Instruction>(Sources[I]);
    if (!Source || !Loop.contains(Source->getParent()))
      return false;
    if (auto *Phi = dyn_cast<PHINode>(Source)) {
      for (const Use &Incoming : Phi->incoming_values())
        if (Loop.contains(Phi->getIncomingBlock(Incoming)))
          Sources.insert(stripCopies(Incoming));
    } else if (isa<SelectInst>(Source)) {
      for (Value *Choice : drop_begin(Source->operands()))
        Sources.insert(stripCopies(Choice));
    } else if (isa<LoadInst>(Source) || FlagAccess::of(*Source).Polls) {
      HasRead = true;
    } else {
      return false;
    }
  }
  return HasRead;
}

/// The value that \p V expects, if it is a compare-and-swap that updates
/// whatever it finds.
Value *expectedByUpdate(Value *V, const Cycle &Loop) {
  auto *Swap = dyn_cast<Instruction>(V);
  const auto Update = Swap ? AtomicUpdate::of(*Swap) : std::nullopt;
  return Update && Update->Expected && isReadAgain(Update->Expected, Loop)
             ? stripCopies(Update->Expected)
             : nullptr;
}

/// Whether such a swap has failed, given that \p Condition is \p Outcome.
bool impliesFailedUpdate(Value *Condition, bool Outcome, const Cycle &Loop) {
  Value *Left = nullptr, *Right = nullptr;
  if (match(Condition, m_Not(m_Value(Left))))
    return impliesFailedUpdate(Left, !Outcome, Loop);
  if (Outcome ? match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)))
              : match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return impliesFailedUpdate(Left, Outcome, Loop) ||
           impliesFailedUpdate(Right, Outcome, Loop);
  if (match(Condition, m_ExtractValue<1>(m_Value(Left))))
    return !Outcome && isa<AtomicCmpXchgInst>(Left) &&
           expectedByUpdate(Left, Loop);

  auto *Test = dyn_cast<CmpInst>(Condition);
  if (!Test ||
      !is_contained({CmpInst::ICMP_NE, CmpInst::FCMP_UNE, CmpInst::FCMP_ONE},
                    Outcome ? Test->getPredicate()
                            : Test->getInversePredicate()))
    return false;
  Left = stripCopies(Test->getOperand(0));
  Right = stripCopies(Test->getOperand(1));
  return expectedByUpdate(Left, Loop) == Right ||
         expectedByUpdate(Right, Loop) == Left;
}

bool repeatsOnlyFailedUpdates(const Cycle &Loop) {
  SmallSetVector<BasicBlock *, 8> Reached;
  Reached.insert(Loop.getHeader());
  for (size_t I = 0; I < Reached.size(); ++I) {
    auto *Branch = dyn_cast<BranchInst>(Reached[I]->getTerminator());
    for (const auto [Number, Next] : enumerate(successors(Reached[I]))) {
      if (!Loop.contains(Next) ||
          (Branch && Branch->isConditional() &&
           impliesFailedUpdate(Branch->getCondition(), Number == 0, Loop)))
        continue;
      if (Next == Loop.getHeader())
        return false;
      Reached.insert(Next);
    }
  }
  return true;
}

/// Follows polled values through one loop: by operands, by branches, and by the
/// objects that they are stored in, as when one thread polls for its block.
class Influence {
public:
  Influence(const Cycle &Loop, const PostDominatorTree &After)
      : Loop(Loop), After(After) {}

  bool decidesExit(ArrayRef<Instruction *> Polls) {
    for (Instruction *Poll : Polls)
      add(*Poll);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t I = 0; I < Swayed.size(); ++I) {
      Instruction &Next = *Swayed[I];
      if (Next.isTerminator() && !all_of(successors(&Next), [&](auto *To) {
            return Loop.contains(To);
          }))
        return true;
      for (User *By : Next.users())
        add(*cast<Instruction>(By));
      if (Next.isTerminator())
        addControlledBy(*Next.getParent());
      else if (Next.mayWriteToMemory() && !isa<LoadInst>(Next))
        addReadersOf(Next);
    }
    return false;
  }

private:
  void add(Instruction &I) {
    if (Loop.contains(I.getParent()))
      Swayed.insert(&I);
  }

  /// The blocks between a branch and the place where its paths join.
  void addControlledBy(BasicBlock &Choice) {
    if (Controlled.contains(&Choice))
      return;
    BasicBlock *Join = After[&Choice]->getIDom()->getBlock();
    SmallVector<BasicBlock *> Pending(successors(&Choice));
    while (!Pending.empty()) {
      BasicBlock *Block = Pending.pop_back_val();
      if (Block == Join) {
        for (PHINode &Phi : Block->phis())
          add(Phi);
      } else if (Loop.contains(Block) && Controlled.insert(Block).second) {
        for (Instruction &I : *Block)
          add(I);
        append_range(Pending, successors(Block));
      }
    }
  }

  static SmallVector<const Value *> objectsOf(const Instruction &I) {
    SmallVector<const Value *> Objects;
    for (const Use &Operand : drop_begin(I.operands(), isa<StoreInst>(I)))
      if (Operand->getType()->isPointerTy() &&
          !isa<Function, InlineAsm>(Operand))
        getUnderlyingObjects(Operand, Objects, nullptr, /*MaxLookup=*/0);
    return Objects;
  }

  void addReadersOf(const Instruction &Write) {
    for (const Value *Object : objectsOf(Write))
      if (Written.insert(Object).second)
        for (BasicBlock *Block : Loop.blocks())
          for (Instruction &I : *Block)
            if (I.mayReadFromMemory() && is_contained(objectsOf(I), Object))
              add(I);
  }

  const Cycle &Loop;
  const PostDominatorTree &After;
  SetVector<Instruction *> Swayed;
  SmallPtrSet<const BasicBlock *, 16> Controlled;
  SmallPtrSet<const Value *, 8> Written;
};

} // namespace

bool hasSpinLoop(Function &F) {
  SmallVector<Instruction *> Polls;
  for (Instruction &I : instructions(F))
    if (FlagAccess::of(I).Polls)
      Polls.push_back(&I);
  if (Polls.empty())
    return false;
  // Unlike LoopInfo, this finds the loops that `goto` enters in the middle.
  CycleInfo Cycles;
  Cycles.compute(F);
  const PostDominatorTree After(F);
  for (const Cycle *Outermost : Cycles.toplevel_cycles())
    for (const Cycle *Loop : depth_first(Outermost))
      if (Influence(*Loop, After).decidesExit(Polls) &&
          !repeatsOnlyFailedUpdates(*Loop))
        return true;
  return false;
}

} // namespace cudasan
