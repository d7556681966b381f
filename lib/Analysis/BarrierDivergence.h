// Proves that a block's threads meet at the same barriers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_BARRIERDIVERGENCE_H
#define CUDASAN_ANALYSIS_BARRIERDIVERGENCE_H

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace cudasan {

using InstructionSet = llvm::SmallPtrSet<llvm::Instruction *, 8>;

/// False if \p Meetings are one place, or every branch of \p Kernel that
/// decides between them goes the same way in a whole block. Its callees must
/// have no such places.
bool mayMeetApart(llvm::Function &Kernel, const InstructionSet &Meetings);

} // namespace cudasan

#endif
