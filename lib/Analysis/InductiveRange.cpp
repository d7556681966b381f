// Bounds an integer that loops carry round, such as the stage of a ring buffer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "InductiveRange.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

class RangeFinder {
public:
  explicit RangeFinder(const DataLayout &Layout) : Layout(Layout) {}

  /// What the condition of a `select` says of a value, on one of its sides.
  struct Fact {
    Value *Of;
    ConstantRange Range;
  };

  ConstantRange rangeOf(Value *V, const Fact *Given, unsigned Depth) {
    if (Given && Given->Of == V)
      return Given->Range;
    if (const auto Known = Assumed.find(V); Known != Assumed.end())
      return Known->second;
    if (const APInt *Constant = nullptr; match(V, m_APInt(Constant)))
      return *Constant;
    if (!Budget || Depth == MostDepth)
      return anyValueOf(V);
    --Budget;
    ++Depth;
    if (auto *Phi = dyn_cast<PHINode>(V))
      return rangeOfPhi(*Phi, Depth);
    if (auto *Select = dyn_cast<SelectInst>(V))
      return rangeOfSelect(*Select, Given, Depth);
    if (isa<ZExtInst, SExtInst, TruncInst>(V)) {
      auto *Cast = cast<CastInst>(V);
      return rangeOf(Cast->getOperand(0), Given, Depth)
          .castOp(Cast->getOpcode(), V->getType()->getIntegerBitWidth());
    }
    if (auto *Operation = dyn_cast<BinaryOperator>(V))
      return rangeOf(Operation->getOperand(0), Given, Depth)
          .binaryOp(Operation->getOpcode(),
                    rangeOf(Operation->getOperand(1), Given, Depth));
    return ConstantRange::fromKnownBits(computeKnownBits(V, Layout),
                                        /*IsSigned=*/false);
  }

private:
  /// A ring may have nearly as many stages as there are rounds.
  static constexpr unsigned MostRounds = 20, MostDepth = 12;

  static ConstantRange anyValueOf(Value *V) {
    return ConstantRange::getFull(V->getType()->getIntegerBitWidth());
  }

  /// Widens the range until it holds for the next iteration too. No Fact
  /// applies to the incoming values, which may be of the iteration before.
  ConstantRange rangeOfPhi(PHINode &Phi, unsigned Depth) {
    ConstantRange Range = anyValueOf(&Phi).inverse();
    for (unsigned Round = 0; Round < MostRounds; ++Round) {
      Assumed.insert({&Phi, Range});
      ConstantRange Wider = Range;
      for (Value *Incoming : Phi.incoming_values())
        Wider = Wider.unionWith(rangeOf(Incoming, nullptr, Depth));
      Assumed.erase(&Phi);
      if (Wider == Range)
        return Range;
      Range = Wider;
    }
    return anyValueOf(&Phi);
  }

  ConstantRange rangeOfSelect(SelectInst &Select, const Fact *Given,
                              unsigned Depth) {
    CmpPredicate Predicate;
    Value *Tested = nullptr;
    const APInt *Limit = nullptr;
    if (!match(Select.getCondition(),
               m_ICmp(Predicate, m_Value(Tested), m_APInt(Limit))))
      return rangeOf(Select.getTrueValue(), Given, Depth)
          .unionWith(rangeOf(Select.getFalseValue(), Given, Depth));
    const ConstantRange All = rangeOf(Tested, Given, Depth);
    auto Side = [&](Value *Chosen, const ConstantRange &Region) {
      const Fact Holds = {Tested, All.intersectWith(Region)};
      return rangeOf(Chosen, &Holds, Depth);
    };
    const auto IfTrue = ConstantRange::makeExactICmpRegion(Predicate, *Limit);
    return Side(Select.getTrueValue(), IfTrue)
        .unionWith(Side(Select.getFalseValue(), IfTrue.inverse()));
  }

  const DataLayout &Layout;
  /// The phis whose ranges are being widened.
  DenseMap<Value *, ConstantRange> Assumed;
  /// Nested phis would take exponential time.
  unsigned Budget = 2048;
};

} // namespace

ConstantRange inductiveRangeOf(Value *V, const DataLayout &Layout) {
  assert(V->getType()->isIntegerTy() && "only integers have ranges");
  return RangeFinder(Layout).rangeOf(V, nullptr, 0);
}

} // namespace cudasan
