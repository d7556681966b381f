// Finds accesses whose part in a hand-off is not what their kind suggests.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_FLAGIDIOMS_H
#define CUDASAN_INSTRUMENTATION_RACE_FLAGIDIOMS_H

namespace llvm {
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace cudasan {

/// At -O0, atomicAdd is a function that returns the old value, which would make
/// every atomic look like a read of a flag. So the callers that ignore the
/// value get a copy that does not return it. Call this before any inlining.
void exposeUnusedAtomics(llvm::Module &M);

/// Settles the answers below. It has to come before other checkers add uses of
/// the loaded values.
void tagFlagIdioms(llvm::Function &F);

/// Whether \p I is a volatile store of a value that is computed from a volatile
/// load of the same address. `*p |= 1` is not, since all threads would store
/// the same.
bool isVolatileUpdate(const llvm::Instruction &I);

/// Whether \p I is such a load, and has no other use. It then waits for
/// nothing.
bool isOnlyForVolatileUpdate(const llvm::Instruction &I);

/// Whether \p I is the plain `*lock = 0` with which much code frees a lock that
/// it has taken by an atomic.
bool isPlainUnlock(const llvm::Instruction &I);

} // namespace cudasan

#endif
