// Has host code tell the runtime when it computes with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_HOSTREADS_H
#define CUDASAN_INSTRUMENTATION_INIT_HOSTREADS_H

namespace llvm {
class Instruction;
class Module;
} // namespace llvm

namespace cudasan {

/// After all optimisation, so that loops are still vectorised.
void checkHostReads(llvm::Module &M);

/// The first call from \p From on, or else its block's end. There, no branch
/// comes between a product and its sum. A call may never return.
llvm::Instruction &nextPlaceForHook(llvm::Instruction &From);

} // namespace cudasan

#endif
