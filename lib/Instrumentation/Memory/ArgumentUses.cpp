// Tells the host which pointer arguments a kernel is all but sure to use.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "OriginTracer.h"
#include "Stages.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/PatternMatch.h"

#include <set>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

bool variesByThread(Value *V, unsigned Depth) {
  if (auto *Call = dyn_cast<CallInst>(V))
    return Call->getCalledOperand()->getName().starts_with(
        "llvm.nvvm.read.ptx.sreg.");
  return Depth && isa<BinaryOperator, CastInst>(V) &&
         any_of(cast<User>(V)->operands(),
                [&](Value *Input) { return variesByThread(Input, Depth - 1); });
}

/// Some thread of a launch passes `i < n` or `threadIdx.x == 0`. A flag may
/// well keep every thread from a pointer.
bool isUsuallyMet(Value *Condition) {
  constexpr unsigned Depth = 4;
  if (Value *Left = nullptr, *Right = nullptr;
      match(Condition, m_LogicalOp(m_Value(Left), m_Value(Right))))
    return isUsuallyMet(Left) && isUsuallyMet(Right);
  auto *Comparison = dyn_cast<ICmpInst>(Condition);
  return Comparison && (Comparison->isRelational() ||
                        variesByThread(Comparison->getOperand(0), Depth) ||
                        variesByThread(Comparison->getOperand(1), Depth));
}

bool isUsuallyReached(BasicBlock &Block, const DominatorTree &Before,
                      const PostDominatorTree &After) {
  for (const DomTreeNode *Node = Before.getNode(&Block); Node->getIDom();
       Node = Node->getIDom()) {
    BasicBlock *Choice = Node->getIDom()->getBlock();
    auto *Branch = dyn_cast<BranchInst>(Choice->getTerminator());
    if (!After.dominates(Node->getBlock(), Choice) &&
        !(Branch && Branch->isConditional() &&
          isUsuallyMet(Branch->getCondition())))
      return false;
  }
  return true;
}

} // namespace

void recordArgumentUses(Function &Kernel, FunctionAnalysisManager &Analyses,
                        ModuleState &State) {
  std::set<KernelArgument> Used;
  std::string Text;
  for (const Marker M : Marker::allIn(Kernel)) {
    const auto Argument = M.isBound() || !M.constantSize()
                              ? std::nullopt
                              : kernelArgumentBehind(M.pointer());
    if (!Argument || Used.count(*Argument) ||
        !isUsuallyReached(
            *M.call().getParent(),
            Analyses.getResult<DominatorTreeAnalysis>(Kernel),
            Analyses.getResult<PostDominatorTreeAnalysis>(Kernel)))
      continue;
    Used.insert(*Argument);
    Text += State.Sites.spell(State.Sites.prepend(
        abi::Field::Use, Twine(Argument->first) + ":" + Twine(Argument->second),
        describeOwnFrame(M.call(), State)));
  }
  if (!Text.empty())
    emitTextForHost(Kernel, abi::KernelUsesPrefix, Text);
}

} // namespace cudasan
