// Finds `*p += x` and the like through a volatile pointer, which is not atomic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_VOLATILEUPDATES_H
#define CUDASAN_INSTRUMENTATION_RACE_VOLATILEUPDATES_H

namespace llvm {
class Instruction;
} // namespace llvm

namespace cudasan {

/// Whether \p I is a volatile store of a value that is computed from a volatile
/// load of the same address.
bool isVolatileUpdate(const llvm::Instruction &I);

/// Whether \p I is such a load, and has no other use. It then waits for
/// nothing.
bool isOnlyForVolatileUpdate(const llvm::Instruction &I);

} // namespace cudasan

#endif
