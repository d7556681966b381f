// Keeps every launch of the plain build legal, though checks need registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_REGISTERCAP_H
#define CUDASAN_INSTRUMENTATION_REGISTERCAP_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Starts measuring the plain build, if any cap will depend on it.
void prepareRegisterCaps(llvm::Module &M, ModuleState &State);

/// Unlike .maxnreg, this applies to device functions too, and does not make the
/// linker refuse callees that were built with more.
void capOwnCode(llvm::Function &F, unsigned Cap);

void capRegisters(llvm::Module &M, ModuleState &State);

} // namespace cudasan

#endif
