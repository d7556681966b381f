// Turns what the device recorded into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEFAULT_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEFAULT_H

#include "host/Core/AllocationTable.h"
#include "report/Report.h"

namespace cudasan {

Report diagnoseFault(const abi::FaultRecord &Fault, int Device,
                     const AllocationTable &Allocations,
                     const std::vector<LaunchRecord> &Suspects);

/// Adds the kernel, and the launches that \p Fault may have happened in.
void addLaunches(const abi::FaultRecord &Fault,
                 const std::vector<LaunchRecord> &Suspects, Report &R);

} // namespace cudasan

#endif
