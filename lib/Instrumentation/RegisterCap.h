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

/// Shared memory, and not registers, decides how many blocks of a typical wgmma
/// kernel fit, so it may have a higher cap. A kernel that first initialises an
/// mbarrier at offset 163,840, say, can only have one block on a
/// multiprocessor. This has to come while \p Kernel has its markers.
void noteOccupancyOfProducts(llvm::Function &Kernel);

void capRegisters(llvm::Module &M, ModuleState &State);

} // namespace cudasan

#endif
