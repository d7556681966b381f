// Has host code tell the runtime when it stores abi::Poison as data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_HOSTWRITES_H
#define CUDASAN_INSTRUMENTATION_INIT_HOSTWRITES_H

namespace llvm {
class Module;
} // namespace llvm

namespace cudasan {

/// In managed or pinned memory, a kernel would take such a word for unwritten.
/// After all optimisation, so that loops are still vectorised.
void announceHostWrites(llvm::Module &M);

} // namespace cudasan

#endif
