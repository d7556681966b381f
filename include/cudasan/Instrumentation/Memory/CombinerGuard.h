// Keeps InstCombine from erasing the evidence of a bug.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_COMBINERGUARD_H
#define CUDASAN_INSTRUMENTATION_MEMORY_COMBINERGUARD_H

namespace llvm {
class PassInstrumentationCallbacks;
} // namespace llvm

namespace cudasan {

/// That pass erases a scope in which nothing happens, though a pointer may
/// leave it. It also takes null out of a choice whose member is accessed.
void guardAgainstCombiner(llvm::PassInstrumentationCallbacks &Callbacks);

} // namespace cudasan

#endif
