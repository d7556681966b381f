// Turns what the device recorded into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_FAULTS_DIAGNOSEFAULT_H
#define CUDASAN_RUNTIME_HOST_FAULTS_DIAGNOSEFAULT_H

#include "../AllocationTable.h"
#include "../LaunchLog.h"
#include "report/Report.h"

namespace cudasan {

Report diagnoseFault(const abi::FaultRecord &Fault, int Device,
                     const AllocationTable &Allocations,
                     const LaunchLog &Launches);

} // namespace cudasan

#endif
