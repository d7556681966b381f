// Keeps an atomic whose result is unused from waiting for that result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_REDUCTIONS_H
#define CUDASAN_INSTRUMENTATION_REDUCTIONS_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// ptxas turns such an `atom` into a `red`, but not in a kernel that may reach
/// a fence, as the runtime's reports do. So this spells it as one.
void spellReductions(llvm::Function &F);

} // namespace cudasan

#endif
