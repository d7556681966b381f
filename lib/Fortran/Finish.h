// Makes flang's LLVM IR like Clang's for relocatable CUDA code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_FINISH_H
#define CUDASAN_FORTRAN_FINISH_H

#include "Symbols.h"
#include "llvm/IR/Module.h"

namespace cudasan::fortran {

/// Lists the kernels and device variables for registration.
void finishHost(llvm::Module &M, const DeviceSymbols &Symbols);

/// Makes each kernel take the descriptors of the modules' allocatables that it
/// names as further arguments, and lists those in \p Symbols.
void passModuleArrays(llvm::Module &M, DeviceSymbols &Symbols);

/// Returns false if it has printed an error.
bool finishDevice(llvm::Module &M, const DeviceSymbols &Symbols,
                  llvm::StringRef Library);

/// Turns each `print *` into as few calls of printf as it can, so that the
/// lines of two threads do not mix.
void lowerPrints(llvm::Module &M);

} // namespace cudasan::fortran

#endif
