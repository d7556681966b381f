// Keeps InstCombine from taking null out of a choice of pointers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_NULLCHOICES_H
#define CUDASAN_INSTRUMENTATION_MEMORY_NULLCHOICES_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// In `(Found ? Node : nullptr)->Value`, the member's offset claims to stay
/// within an object. InstCombine concludes that the pointer is Node, and the
/// null dereference is gone. This drops such claims, and so has to run between
/// whatever makes the choice and InstCombine. Returns whether it dropped any.
bool dropClaimsOnNull(llvm::Function &F);

} // namespace cudasan

#endif
