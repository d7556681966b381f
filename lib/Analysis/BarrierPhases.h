// Which of a kernel's instructions may run between the same two barriers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_BARRIERPHASES_H
#define CUDASAN_ANALYSIS_BARRIERPHASES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace cudasan {

/// If two threads of a block run two instructions with no block barrier in
/// between, some phase has both. The callees of \p Kernel must have no
/// barriers.
void forEachBarrierPhase(
    llvm::Function &Kernel,
    llvm::function_ref<void(llvm::ArrayRef<llvm::Instruction *>)> Visit);

} // namespace cudasan

#endif
