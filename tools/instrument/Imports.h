// Lets a checked kernel reach the variables of its original module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_INSTRUMENT_IMPORTS_H
#define CUDASAN_TOOLS_INSTRUMENT_IMPORTS_H

#include "llvm/IR/Module.h"

namespace cudasan {

/// Replaces each variable that has ptx::ImportAttribute with an address that
/// the host will write into the module. Returns the answer's lines that ask for
/// it. The addresses differ from run to run, so they cannot be in cached code.
std::string bindImports(llvm::Module &M);

} // namespace cudasan

#endif
