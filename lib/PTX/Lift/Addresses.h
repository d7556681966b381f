// Turns the integer arithmetic of lifted addresses into pointer arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_ADDRESSES_H
#define CUDASAN_PTX_LIFT_ADDRESSES_H

#include "llvm/IR/Module.h"

namespace cudasan::ptx {

/// Makes `inttoptr(p + i)` into `getelementptr i8, p, i`, since the passes find
/// an access's object by following its pointer back. A parameter that such a
/// chain starts from becomes a pointer too.
void recoverPointers(llvm::Module &M);

} // namespace cudasan::ptx

#endif
