// Rewrites initialisers that hold an address which is not a constant.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_ADDRESSINITIALIZERS_H
#define CUDASAN_INSTRUMENTATION_ADDRESSINITIALIZERS_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class GlobalVariable;
} // namespace llvm

namespace cudasan {

/// Clang takes the address of a __shared__ or __managed__ variable for a
/// constant. So it compiles `Tile T = {Variable, 4};` into a copy from a hidden
/// global, which nothing could initialise. This stores the members at run time
/// instead. Any other global that holds the address is an error, in which
/// \p Qualifier describes \p Variable.
void initializeAtRunTime(llvm::GlobalVariable &Variable,
                         llvm::StringRef Qualifier);

} // namespace cudasan

#endif
