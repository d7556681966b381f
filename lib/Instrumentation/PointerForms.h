// Rewrites pointers into forms whose origins the pass and the back end can see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_POINTERFORMS_H
#define CUDASAN_INSTRUMENTATION_POINTERFORMS_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// Unoptimised code keeps its pointers in memory, which hides their origins.
/// Its other variables stay there, or arithmetic would be fused differently.
bool promotePointerVariables(llvm::Function &F);

/// InstCombine moves the `freeze` of a versioned loop's condition up to the
/// pointers that it compares. The back end cannot tell that a frozen pointer is
/// to global memory, and would make its accesses generic ones.
void thawPointers(llvm::Function &F);

/// LLVM 22's InferAddressSpaces crashes on a choice between a global pointer
/// and an offset from null, so this spells such an offset as an integer.
void spellOffsetsFromNull(llvm::Function &F);

} // namespace cudasan

#endif
