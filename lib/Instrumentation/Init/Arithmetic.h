// The steps for instructions that work on registers alone.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_ARITHMETIC_H
#define CUDASAN_INSTRUMENTATION_INIT_ARITHMETIC_H

#include "Trail.h"

namespace cudasan {

/// Defines the shadows of \p I, if it is no phi and touches no memory. Returns
/// whether it was of that kind.
bool followArithmetic(llvm::Instruction &I, Trail &Path);

} // namespace cudasan

#endif
