// Asks ptxas how many registers and how much stack each function uses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_RESOURCES_H
#define CUDASAN_INSTRUMENTATION_CORE_RESOURCES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Passes/OptimizationLevel.h"

#include <future>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace cudasan {

struct Assembler {
  std::string Path;
  std::vector<std::string> Arguments;
};

struct Resources {
  unsigned Registers = 0, FrameBytes = 0;
  /// Of a kernel: ptxas has put a copy of some function in it, if only its own
  /// slow path of a division.
  bool MakesCalls = false;
};
/// By symbol. It is empty if any step of the measurement has failed.
using ResourceTable = llvm::StringMap<Resources>;

using FunctionEdit = void (*)(llvm::Function &);

/// Optimises, compiles and assembles a copy of \p M on another thread. Only
/// ptxas knows the answer, and only for the very code of the plain build.
/// \p MakePlain removes from each function of the copy what a plain build
/// lacks.
std::shared_future<ResourceTable>
measurePlainBuild(const llvm::Module &M, FunctionEdit MakePlain,
                  llvm::OptimizationLevel Level, const Assembler &Ptxas);

/// Compiles and assembles a copy of \p M, which is optimised already.
ResourceTable measureFinishedModule(const llvm::Module &M,
                                    llvm::OptimizationLevel Level,
                                    const Assembler &Ptxas);

} // namespace cudasan

#endif
