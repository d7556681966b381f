// What the pass adds to the host half of a CUDA source file.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_HOSTMODULE_H
#define CUDASAN_INSTRUMENTATION_HOSTMODULE_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Records which filters match a kernel of this file, since only the whole
/// program knows whether one matches none, and ties the object to the runtime.
void instrumentHostModule(llvm::Module &M, const Options &Opts);

} // namespace cudasan

#endif
