// Keeps floating-point results the same when checks split a block.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProductFusion.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// A product that is one operand of a sum or difference.
struct Product {
  Instruction *Multiply = nullptr;
  unsigned Operand = 0;
  bool Negated = false;
};

Product productAt(Instruction &Sum, unsigned Operand) {
  Value *Term = Sum.getOperand(Operand);
  const bool Negated = match(Term, m_FNeg(m_Value(Term)));
  auto *Multiply = dyn_cast<Instruction>(Term);
  if (!Multiply || Multiply->getOpcode() != Instruction::FMul ||
      Multiply->getParent() != Sum.getParent() || !Multiply->hasAllowContract())
    return {};
  return {Multiply, Operand, Negated};
}

class BlockFuser {
public:
  BlockFuser(BasicBlock &Block,
             function_ref<bool(Instruction &)> IsSplitPoint) {
    unsigned Part = 0;
    for (Instruction &I : Block) {
      Part += IsSplitPoint(I);
      PartOf[&I] = Part;
      if (I.getOpcode() == Instruction::FMul)
        Uses[&I] = countUses(I);
      if ((I.getOpcode() == Instruction::FAdd ||
           I.getOpcode() == Instruction::FSub) &&
          I.hasAllowContract())
        Sums.push_back(&I);
    }
  }

  /// The back end works from the last sum to the first. Of two products it
  /// takes the one with fewer uses left, and the first on a tie.
  void run() {
    for (Instruction *Sum : reverse(Sums)) {
      const Product Left = productAt(*Sum, 0);
      const Product Right = productAt(*Sum, 1);
      const bool Both = Left.Multiply && Right.Multiply;
      const Product Chosen =
          !Left.Multiply || (Both && Uses[Left.Multiply] > Uses[Right.Multiply])
              ? Right
              : Left;
      if (!Chosen.Multiply)
        continue;
      --Uses[Chosen.Multiply];
      if (isParted(Left) || isParted(Right))
        Fusions.emplace_back(Sum, Chosen);
    }
    for (const auto &[Sum, Chosen] : Fusions)
      fuse(*Sum, Chosen);
  }

private:
  /// All uses in other blocks count as one.
  static unsigned countUses(Instruction &I) {
    const unsigned Local = count_if(I.users(), [&](User *U) {
      return !isa<PHINode>(U) &&
             cast<Instruction>(U)->getParent() == I.getParent();
    });
    return Local + (Local < I.getNumUses());
  }

  /// Whether a split comes between the product and any of its uses.
  bool isParted(const Product &P) const {
    return P.Multiply && any_of(P.Multiply->users(), [&](User *U) {
             const unsigned Own = PartOf.lookup(P.Multiply);
             return PartOf.lookup_or(cast<Instruction>(U), Own) != Own;
           });
  }

  static void fuse(Instruction &Sum, const Product &P) {
    IRBuilder<> Builder(&Sum);
    Builder.setFastMathFlags(Sum.getFastMathFlags());
    const bool Subtracts = Sum.getOpcode() == Instruction::FSub;
    Value *Factor = P.Multiply->getOperand(0);
    Value *Addend = Sum.getOperand(1 - P.Operand);
    if (P.Negated != (Subtracts && P.Operand == 1))
      Factor = Builder.CreateFNeg(Factor);
    if (Subtracts && P.Operand == 0)
      Addend = Builder.CreateFNeg(Addend);
    Sum.replaceAllUsesWith(
        Builder.CreateFMA(Factor, P.Multiply->getOperand(1), Addend));
    Sum.eraseFromParent();
  }

  DenseMap<Instruction *, unsigned> PartOf;
  DenseMap<Instruction *, unsigned> Uses;
  SmallVector<Instruction *> Sums;
  SmallVector<std::pair<Instruction *, Product>> Fusions;
};

} // namespace

void fuseProductsAcross(BasicBlock &Block,
                        function_ref<bool(Instruction &)> IsSplitPoint) {
  BlockFuser(Block, IsSplitPoint).run();
}

} // namespace cudasan
