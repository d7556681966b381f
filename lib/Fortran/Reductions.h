// The scalars that a `!$cuf kernel do` loop sums, or otherwise reduces.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_REDUCTIONS_H
#define CUDASAN_FORTRAN_REDUCTIONS_H

#include "Support.h"

namespace cudasan::fortran {

using ReductionKind = fir::ReduceOperationEnum;

/// How \p Loop reduces \p Variable: as its `reduce` clause says, or else
/// because each use has a form such as `s = s + x` or `m = max(m, x)`.
std::optional<ReductionKind> reductionOf(hlfir::DeclareOp Variable,
                                         cuf::KernelOp Loop);

mlir::Value emitIdentity(Emitter &Emit, ReductionKind Kind, mlir::Type Of);
mlir::Value emitCombination(Emitter &Emit, ReductionKind Kind, mlir::Value Left,
                            mlir::Value Right);

} // namespace cudasan::fortran

#endif
