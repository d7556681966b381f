// Explains a device's record of a race, a barrier or an uninitialised value.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEFINDING_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEFINDING_H

#include "FaultText.h"
#include "host/Core/AllocationTable.h"

namespace cudasan {

/// Completes \p R, which has the access and its stack.
void diagnoseFinding(abi::Finding Kind, const abi::FaultRecord &Fault,
                     const FaultText &Text, const AllocationTable &Allocations,
                     Report &R);

/// Equal for the reports of unwritten values that one change would mend: those
/// of one variable, or of one allocation, in all instances of one kernel.
std::string mistakeBehind(const abi::FaultRecord &Fault, const Report &R);

/// Equal for the races between the same two lines of the user's, in either
/// order and in all instances of one kernel.
std::string linesOfRace(const Report &R);

} // namespace cudasan

#endif
