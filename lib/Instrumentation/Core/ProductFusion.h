// Keeps floating-point results the same when checks split a block.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_PRODUCTFUSION_H
#define CUDASAN_INSTRUMENTATION_CORE_PRODUCTFUSION_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class BasicBlock;
class Instruction;
} // namespace llvm

namespace cudasan {

/// The back end fuses a product into a sum only within a block. This fuses, as
/// it would, the pairs whose treatment a split of \p Block would change.
void fuseProductsAcross(
    llvm::BasicBlock &Block,
    llvm::function_ref<bool(llvm::Instruction &)> IsSplitPoint);

} // namespace cudasan

#endif
