// The bounds that branches and loops put on indices.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IndexForm.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// How far \p Bound lets its counters take the index.
Sum roomIn(const IndexBound &Bound) {
  Sum Room = Bound.Limit;
  for (const Product &Each : Bound.Index.Offset)
    Room.add(Each * Product{-1});
  return Room;
}

} // namespace

void IndexForms::addBounds(Value *Condition, bool Holds,
                           SmallVectorImpl<IndexBound> &Bounds,
                           unsigned Depth) {
  constexpr unsigned MostDepth = 6;
  Value *A = nullptr, *B = nullptr;
  if (Depth < MostDepth &&
      (Holds ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))) {
    addBounds(A, Holds, Bounds, Depth + 1);
    return addBounds(B, Holds, Bounds, Depth + 1);
  }
  auto *Test = dyn_cast<ICmpInst>(Condition);
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy())
    return;
  ICmpInst::Predicate Is =
      Holds ? Test->getPredicate() : Test->getInversePredicate();
  A = Test->getOperand(0), B = Test->getOperand(1);
  if (Symbols.includes(A)) {
    std::swap(A, B);
    Is = ICmpInst::getSwappedPredicate(Is);
  }
  std::optional<IndexForm> Limit = Symbols.includes(B) ? of(B) : std::nullopt;
  if (!Limit ||
      !(ICmpInst::isLT(Is) || ICmpInst::isLE(Is) || Is == ICmpInst::ICMP_EQ))
    return;
  Limit->Offset.add({!ICmpInst::isLT(Is)});
  // `x == 0 && y == 0` becomes `(x | y) == 0`.
  SmallVector<Value *, 2> Indices = {A};
  if (Value *Other = nullptr;
      Is == ICmpInst::ICMP_EQ && match(B, m_Zero()) &&
      match(A, m_Or(m_Value(Indices[0]), m_Value(Other))))
    Indices.push_back(Other);
  else
    Indices[0] = A;
  for (Value *Each : Indices)
    if (const std::optional<IndexForm> Index = of(Each))
      Bounds.push_back({*Index, Limit->Offset});
}

/// The loop's latch tests the next round's index. The bound holds in the first
/// round too if a branch has tested that, or if only the round counts: a limit
/// that leaves no room for it is then ignored. See Region::emitSpan.
void IndexForms::addBoundsOfRounds(const Loop &L,
                                   SmallVectorImpl<IndexBound> &Bounds) {
  BasicBlock *Latch = L.getLoopLatch();
  auto *Branch = Latch ? dyn_cast<BranchInst>(Latch->getTerminator()) : nullptr;
  if (!Branch || !Branch->isConditional() ||
      Branch->getSuccessor(0) == Branch->getSuccessor(1))
    return;
  const bool GoesOnIfTrue = Branch->getSuccessor(0) == L.getHeader();
  // A loop that ends at an exact value has been below it until then.
  auto *Test = dyn_cast<ICmpInst>(Branch->getCondition());
  const bool EndsAtLimit =
      Test && Test->isEquality() &&
      GoesOnIfTrue == (Test->getPredicate() == ICmpInst::ICMP_NE);
  SmallVector<IndexBound, 2> OfNext;
  addBounds(Branch->getCondition(), GoesOnIfTrue != EndsAtLimit, OfNext);

  const Counter Round = {L.getHeader()};
  for (IndexBound &Bound : OfNext) {
    const IndexForm::Term *Step = Bound.Index.termOf(Round);
    if (!Step)
      continue;
    Bound.Limit.add({-int64_t{EndsAtLimit}});
    Bound.Index.Offset.add(Step->Stride * Product{-1});
    auto IsSameTerm = [&](const IndexForm::Term &Each) {
      const IndexForm::Term *Same = Bound.Index.termOf(Each.Counts);
      return Same && Same->Stride == Each.Stride && Same != Step;
    };
    auto BoundsFirstRound = [&](const IndexBound &Guard) {
      const Sum Room = roomIn(Guard), Wanted = roomIn(Bound);
      return Guard.Index.Terms.size() + 1 == Bound.Index.Terms.size() &&
             all_of(Guard.Index.Terms, IsSameTerm) &&
             std::is_permutation(Room.begin(), Room.end(), Wanted.begin(),
                                 Wanted.end());
    };
    if (Bound.Index.Terms.size() == 1 || any_of(Bounds, BoundsFirstRound))
      Bounds.push_back(Bound);
  }
}

SmallVector<IndexBound, 4> IndexForms::boundsIn(const BasicBlock &Block) {
  constexpr size_t MostBlocks = 256;
  SmallVector<const BasicBlock *> Above;
  for (const DomTreeNode *Node = Dominators.getNode(&Block);
       Node && Above.size() < MostBlocks; Node = Node->getIDom())
    Above.push_back(Node->getBlock());

  SmallVector<IndexBound, 4> Bounds;
  for (const BasicBlock *Each : reverse(Above)) {
    if (const Loop *L = Loops.getLoopFor(Each);
        L && L->getHeader() == Each && L->contains(&Block))
      addBoundsOfRounds(*L, Bounds);
    auto *Branch = dyn_cast<BranchInst>(Each->getTerminator());
    if (!Branch || !Branch->isConditional() || Each == &Block)
      continue;
    for (const unsigned Edge : {0, 1})
      if (Dominators.dominates(BasicBlockEdge(Each, Branch->getSuccessor(Edge)),
                               &Block))
        addBounds(Branch->getCondition(), Edge == 0, Bounds);
  }
  for (IndexBound &Bound : Bounds) {
    Bound.Limit = roomIn(Bound);
    Bound.Index.Offset.clear();
  }
  return Bounds;
}

} // namespace cudasan
