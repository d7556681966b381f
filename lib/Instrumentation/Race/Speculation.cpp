// Finds the reads of lifted PTX that its source may not have made.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Speculation.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {

bool mayBeSpeculated(const Instruction &Access,
                     const PostDominatorTree &PostDominators) {
  auto *Load = dyn_cast<LoadInst>(&Access);
  if (!Load || !Load->isSimple() || !isa<Constant>(Load->getPointerOperand()))
    return false;
  // Beyond this many, a sure use is likely, and the search would be slow.
  constexpr size_t MostValues = 64;
  SmallSetVector<const Value *, 16> Derived;
  Derived.insert(Load);
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      auto *Phi = dyn_cast<PHINode>(By);
      // nvcc also evaluates both sides of `&&`.
      if ((isa<SelectInst>(By) && U.getOperandNo() > 0) ||
          match(By, m_LogicalOp()) ||
          !PostDominators.dominates(Phi ? Phi->getIncomingBlock(U)
                                        : By->getParent(),
                                    Load->getParent()))
        continue;
      if (By->isTerminator() || By->mayReadOrWriteMemory() ||
          Derived.size() == MostValues)
        return false;
      Derived.insert(By);
    }
  return true;
}

} // namespace cudasan
