// Keeps the thread's last error as the program would have it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_LINK_RUNTIMEAPI_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_LINK_RUNTIMEAPI_H

#include "host/Intercept/Call.h"

#include <cuda_runtime_api.h>

/// Declares the original of a function that the linker wraps, as real##Name.
#define CUDASAN_REAL(Name)                                                     \
  extern "C" decltype(Name) real##Name asm("__real_" #Name)

namespace cudasan {

extern const ApiTraits RuntimeApi;

/// A program may link another version than the runtime was built with.
bool isRuntime13();

/// Whether the launch that is being made is that of a `<<<>>>`. Asking clears
/// it.
bool takeChevrons();
/// The caller has discarded the error of the launch that it has just made.
void launchResultDropped();
/// The last error is being cleared, by something other than a question for it.
void lastErrorLost();

} // namespace cudasan

#endif
