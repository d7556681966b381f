// Splits a function's one block of local memory into its variables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_DEPOT_H
#define CUDASAN_PTX_LIFT_DEPOT_H

#include "PTX/Module.h"

namespace cudasan::ptx {

/// LLVM and nvcc put all of a function's locals in `__local_depotN`, and take
/// the address of each by `add.u64 r, %SPL, offset`, or from `%SP` for a
/// generic one. If \p S is such an instruction, this is the offset.
std::optional<uint64_t> depotOffsetIn(const Statement &S);

/// Where each variable starts in \p Depot, in order. It is empty if \p Body
/// uses the depot in any other way, or reaches from one part into the next.
std::vector<uint64_t> startsInDepot(const Variable &Depot,
                                    llvm::ArrayRef<Statement> Body);

} // namespace cudasan::ptx

#endif
