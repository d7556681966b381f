// Turns inline PTX into ordinary IR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_PTX_TRANSLATEPTX_H
#define CUDASAN_CPU_PTX_TRANSLATEPTX_H

#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class InlineAsm;
class Module;
} // namespace llvm

namespace cudasan::cpu {

/// A new internal function, of the statement's type, that does what it does. An
/// error names the feature that is not covered, as in "tensor cores
/// (mma.sync)", and leaves nothing behind. `activemask` calls the service
/// `converge` with the place 0, for the caller to number once the function is
/// inlined.
llvm::Expected<llvm::Function *> translatePTX(const llvm::InlineAsm &Statement,
                                              llvm::Module &M);

/// The carry flag, and a register declared outside braces, pass from one
/// statement to the next through a placeholder global. Call this once the
/// translations are inlined: it gives each function its own.
void placeLastingRegisters(llvm::Module &M);

} // namespace cudasan::cpu

#endif
