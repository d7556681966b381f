// Mends the module files that flang 22 writes for CUDA Fortran.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_MODULEFILES_H
#define CUDASAN_DRIVER_MODULEFILES_H

#include "llvm/Support/Error.h"

namespace cudasan {

/// Copies the module files in \p From to \p To, where those that have not
/// changed keep their times.
///
/// flang writes a `device` component's attribute as a statement inside the
/// type, and crashes when it reads that back. Here the attribute goes into the
/// declaration, and the checksums are made to agree.
llvm::Error deliverModuleFiles(llvm::StringRef From, llvm::StringRef To);

} // namespace cudasan

#endif
