// Bounds an integer that loops carry round, such as the stage of a ring buffer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_INDUCTIVERANGE_H
#define CUDASAN_ANALYSIS_INDUCTIVERANGE_H

#include "llvm/IR/ConstantRange.h"

namespace llvm {
class DataLayout;
class Value;
} // namespace llvm

namespace cudasan {

/// A range with every value that the integer \p V takes. For
/// `stage = stage + 1 > 2 ? 0 : stage + 1`, which starts at 0, that is [0, 3).
/// LLVM's own analyses give up on a phi that depends on itself in this way.
llvm::ConstantRange inductiveRangeOf(llvm::Value *V,
                                     const llvm::DataLayout &Layout);

} // namespace cudasan

#endif
