// Proves that a block's threads meet at the same barriers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_BARRIERDIVERGENCE_H
#define CUDASAN_ANALYSIS_BARRIERDIVERGENCE_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// False if every branch of \p Kernel that decides between barriers goes the
/// same way in a whole block. Its callees must have no barriers.
bool barriersMayDiverge(llvm::Function &Kernel);

} // namespace cudasan

#endif
