// Makes host code tell the runtime of pointers such as `buffer - first`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_BIASEDPOINTERS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_BIASEDPOINTERS_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// A kernel that is given the start of one allocation, and reaches into
/// another, has overflowed, unless the host made that pointer from the other
/// allocation. So where host code steps a pointer backwards and then stores it
/// or passes it on, this adds a call of abi::SteppedBackName. Returns whether
/// it added any.
bool announceBiasedPointers(llvm::Function &F);

} // namespace cudasan

#endif
