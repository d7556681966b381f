// Finds branches that do nothing but choose values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_PURECHOICES_H
#define CUDASAN_INSTRUMENTATION_INIT_PURECHOICES_H

#include "llvm/Analysis/PostDominators.h"

#include <optional>

namespace cudasan {

class PureChoices {
public:
  /// In lifted PTX, the maths library's code cannot be told from the program's.
  /// There a choice may also have loops, and use the thread's stack.
  PureChoices(const llvm::DominatorTree &Dominators, bool IsLifted)
      : Dominators(Dominators), IsLifted(IsLifted) {}

  /// Where the ways out of \p From meet again, if nothing on them has an
  /// effect; otherwise null.
  llvm::BasicBlock *joinOfChoice(llvm::BasicBlock &From);

private:
  bool hasEffect(llvm::Instruction &I) const;

  const llvm::DominatorTree &Dominators;
  const bool IsLifted;
  std::optional<llvm::PostDominatorTree> Joins;
};

} // namespace cudasan

#endif
