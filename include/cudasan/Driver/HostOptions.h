// Options that were written for the host's compiler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_HOSTOPTIONS_H
#define CUDASAN_DRIVER_HOSTOPTIONS_H

#include "cudasan/Driver/CommandLine.h"

#include "llvm/Support/Error.h"

namespace cudasan::nvcc {

/// What Clang takes for the options given with -Xcompiler. Adds to \p Warnings
/// for each that it does not know.
llvm::Expected<Words> translateHostOptions(Words Options, Words &Warnings);

} // namespace cudasan::nvcc

#endif
