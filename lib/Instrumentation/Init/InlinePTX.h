// The steps for a statement of inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_INLINEPTX_H
#define CUDASAN_INSTRUMENTATION_INIT_INLINEPTX_H

#include "Accesses.h"

namespace cudasan {

/// What an instruction that is not known here gives counts as written.
void followInlinePTX(llvm::CallInst &Call, Trail &Path,
                     AccessFollower &Accesses);

/// What a statement may do to shared or local memory.
enum class BlockWrite : uint8_t { None, Followed, Unseen };
BlockWrite mayWriteBlockMemory(const llvm::CallInst &Call);

/// Whether it may write global memory with no step to show for it.
bool mayWriteGlobalUnseen(const llvm::CallInst &Call);

/// How many more `{` than `}` it has.
int scopesOpenedBy(const llvm::Instruction &I);

} // namespace cudasan

#endif
