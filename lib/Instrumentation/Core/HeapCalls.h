// Sends malloc and free in device code through the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_HEAPCALLS_H
#define CUDASAN_INSTRUMENTATION_CORE_HEAPCALLS_H

#include "ModuleState.h"

namespace cudasan {

/// Renames the calls of checked code, or the optimiser would delete a block
/// that is only written, or only freed.
void markHeapCalls(llvm::Module &M, ModuleState &State);

bool isHeapCall(const llvm::Instruction &I);

void emitHeapCalls(llvm::Function &F, ModuleState &State);

} // namespace cudasan

#endif
