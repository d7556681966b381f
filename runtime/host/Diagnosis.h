// Turns a bad free, a leak or a stuck block into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DIAGNOSIS_H
#define CUDASAN_RUNTIME_HOST_DIAGNOSIS_H

#include "AllocationTable.h"
#include "Events.h"
#include "LaunchLog.h"
#include "report/Report.h"

namespace cudasan {

void addHistory(const Allocation &A, Report &R);
/// Adds the kernel, and the launches that \p Fault may have happened in.
void addLaunches(const abi::FaultRecord &Fault, const LaunchLog &Launches,
                 Report &R);

/// \p Near is the allocation that holds \p Address, if there is one.
Report diagnoseBadFree(const HostCall &Free, uint64_t Address,
                       const Allocation *Near);

Stack launchStack(const LaunchRecord &Launch);

Report diagnoseStuckBlock(const StuckBlock &Block, const LaunchLog &Launches);

/// One report for each stack that has live allocations, the largest first.
std::vector<Report> diagnoseLeaks(const AllocationTable &Allocations);

} // namespace cudasan

#endif
