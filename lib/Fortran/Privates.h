// Whether a `!$cuf kernel do` loop can do with private copies of a host
// variable.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_PRIVATES_H
#define CUDASAN_FORTRAN_PRIVATES_H

#include "Support.h"

namespace cudasan::fortran {

/// Whether \p Loop may assign to \p Variable or a part of it.
bool isWrittenIn(cuf::KernelOp Loop, hlfir::DeclareOp Variable);

/// Whether a value that \p Loop assigns is evidently needed by a later
/// iteration, or by the host.
bool isCarried(cuf::KernelOp Loop, hlfir::DeclareOp Variable);

} // namespace cudasan::fortran

#endif
