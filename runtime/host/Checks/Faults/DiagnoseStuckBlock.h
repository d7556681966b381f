// Explains a block of the CPU device that can never go on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSESTUCKBLOCK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSESTUCKBLOCK_H

#include "host/Support/HostCall.h"
#include "report/Report.h"

namespace cudasan {

struct StuckBlock {
  struct Wait {
    abi::Dim3 Thread;
    /// "barrier 0, which needs the whole block".
    std::string For;
    HostCall Where;
    bool AtBlockBarrier;
  };
  const char *Kernel;
  abi::Dim3 Index, Size, GridSize;
  /// One for each thread that has not exited.
  std::vector<Wait> Waits;
};

Report diagnoseStuckBlock(const StuckBlock &Block);

} // namespace cudasan

#endif
