// Turns host return addresses into functions and lines, within the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_SYMBOLIZER_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_SYMBOLIZER_H

#include "HostCall.h"
#include "report/Names.h"
#include "report/Report.h"

namespace cudasan {

/// Not thread-safe. Leaves out CUDA's own frames and those below `main`.
Stack symbolize(const HostCall &Call);

} // namespace cudasan

#endif
