// Writes a function's stretches into the module's table: see ABI/Steps.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_PROGRAMS_H
#define CUDASAN_INSTRUMENTATION_INIT_PROGRAMS_H

#include "Stretches.h"

namespace cudasan {

struct Programs {
  /// The word of the table at which each stretch's program starts.
  std::vector<uint32_t> Starts;
  /// The size of the function's abi::ValueFrame, with all that follows it.
  uint64_t FrameBytes;
};

Programs writePrograms(const Trail &Path, llvm::ArrayRef<Stretch> Stretches,
                       uint32_t Kernel);

} // namespace cudasan

#endif
