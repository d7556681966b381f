// Applies the kernel filters to a device module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_KERNELSELECTION_H
#define CUDASAN_INSTRUMENTATION_KERNELSELECTION_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Marks what only excluded kernels run, and gives them unchecked copies of the
/// functions that they share with checked code.
void selectKernels(llvm::Module &M, const Options &Opts);

} // namespace cudasan

#endif
