// Tells the functions that CUDA supplies from those of the program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_CUDAFUNCTIONS_H
#define CUDASAN_ANALYSIS_CUDAFUNCTIONS_H

#include "llvm/IR/Function.h"

namespace cudasan {

/// Whether the compiler, the driver or the sanitizer supplies \p F.
bool isProvidedByCuda(const llvm::Function &F);

} // namespace cudasan

#endif
