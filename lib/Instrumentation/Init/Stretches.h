// Cuts a function's steps into the stretches that share one branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_STRETCHES_H
#define CUDASAN_INSTRUMENTATION_INIT_STRETCHES_H

#include "Trail.h"

namespace cudasan {

/// Some neighbouring steps of one block. They run, if at all, where it ends.
struct Stretch {
  /// The trail's steps from Begin to End.
  size_t Begin, End;
  llvm::Instruction *Before;
  /// The mask of the lanes that have to run it together, or null.
  Scalar Lanes;
  /// What its steps need of the kernel's values, but for small constants.
  llvm::SmallVector<Scalar> Captured;
};

/// Removes the steps whose operands can only be clean, or whose results nothing
/// needs.
void pruneSteps(Trail &Path);

std::vector<Stretch> cutIntoStretches(const Trail &Path);

/// Whether the thread may learn at \p I of what others, or a callee, have
/// stored.
bool synchronizes(llvm::Instruction &I);

/// The operand of \p S, if any, that the step holds as its Constant.
const Scalar *immediateOf(const Step &S);

} // namespace cudasan

#endif
