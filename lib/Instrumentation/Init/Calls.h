// Passes unwritten bits into and out of functions that are not inlined.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_CALLS_H
#define CUDASAN_INSTRUMENTATION_INIT_CALLS_H

// They go by way of the block's notes, so no signature changes, and a function
// without checks may be on either side.

#include "Accesses.h"

namespace cudasan {

/// Comes before anything else of the trail's function.
void receiveArguments(Trail &Path, AccessFollower &Accesses);
void followCall(llvm::CallInst &Call, Trail &Path, AccessFollower &Accesses);
void followReturn(llvm::ReturnInst &Return, Trail &Path);

/// In the flags of a Send: it is needed even for a clean value, to overwrite
/// what an earlier one may have left unread.
constexpr uint8_t MayFollowUnread = 1;

} // namespace cudasan

#endif
