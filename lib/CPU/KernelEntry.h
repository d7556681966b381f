// The function that runs a kernel for each thread of a block.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_KERNELENTRY_H
#define CUDASAN_CPU_KERNELENTRY_H

#include "cudasan/ABI/CPU.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan::cpu {

struct Entry {
  /// An abi::cpu::KernelEntry.
  llvm::Function *Function;
  llvm::SmallVector<abi::cpu::Parameter> Parameters;
};

/// \p Kernel takes the running thread already.
Entry addEntry(llvm::Function &Kernel);

} // namespace cudasan::cpu

#endif
