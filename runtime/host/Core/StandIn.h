// Loads the checked copy of a kernel that was built without the sanitizer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_STANDIN_H
#define CUDASAN_RUNTIME_HOST_CORE_STANDIN_H

#include "KernelTable.h"

namespace cudasan {

/// Loads the code of \p Given, and gives it the addresses of \p Original's
/// variables. If either fails, \p Given becomes a refusal, and this returns
/// null. Blocking.
void *loadStandIn(Device &Gpu, void *Original, Answer &Given);

} // namespace cudasan

#endif
