// The parts of reports that several checks fill in alike.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_DIAGNOSIS_H
#define CUDASAN_RUNTIME_HOST_CORE_DIAGNOSIS_H

#include "Allocation.h"
#include "report/Report.h"

namespace cudasan {

/// Adds where \p A was allocated and freed.
void addHistory(const Allocation &A, Report &R);

/// An error of the host's \p Call with \p Address, which may lie in \p Near.
Report diagnoseCall(ErrorKind Kind, const HostCall &Call, uint64_t Address,
                    const Allocation *Near);

Stack launchStack(const std::string &Kernel, const HostCall &Launch);

} // namespace cudasan

#endif
