// Gives a command's files the meaning that they have for nvcc.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCINPUTS_H
#define CUDASAN_DRIVER_NVCCINPUTS_H

#include "CommandLine.h"

#include "llvm/Support/Error.h"

namespace cudasan::nvcc {

/// Names the language of sources and the output, and frees the link from the
/// order of its libraries. \p Language is the value of -x and
/// \p OutputDirectory that of -odir; each may be empty.
llvm::Expected<Words> arrangeInputs(const CommandLine &Command,
                                    llvm::StringRef Language,
                                    llvm::StringRef OutputDirectory);

} // namespace cudasan::nvcc

#endif
