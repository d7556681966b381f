// Options that were written for the host's compiler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_HOSTOPTIONS_H
#define CUDASAN_DRIVER_HOSTOPTIONS_H

#include "CommandLine.h"

#include "llvm/Support/Error.h"

namespace cudasan::nvcc {

/// False for cudasan's own options too, which never reach Clang.
bool isUnknownToClang(const llvm::opt::Arg &A);

/// What Clang takes for options that nvcc would pass to the host compiler:
/// those given with -Xcompiler, and those that are not nvcc's own. Adds to
/// \p Warnings for each that Clang does not know.
llvm::Expected<Words> translateHostOptions(Words Options, Words &Warnings);

} // namespace cudasan::nvcc

#endif
