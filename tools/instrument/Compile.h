// Runs the sanitizer's pipeline and a back end over a lifted module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_INSTRUMENT_COMPILE_H
#define CUDASAN_TOOLS_INSTRUMENT_COMPILE_H

#include "Answer.h"
#include "Instrumentation/Core/ModuleState.h"
#include "PTX/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace cudasan {

class Compiler {
public:
  Compiler(llvm::Module &M, llvm::ArrayRef<ptx::Unit> Linked,
           const Request &Asked);
  Compiler(const Compiler &) = delete;

  /// Without \p Checks, it only optimises.
  llvm::Error optimize(std::optional<Options> Checks);
  /// For the driver to compile.
  llvm::Expected<std::string> emitPTX();
  /// For the CPU device to load.
  llvm::Expected<std::string> emitLibrary();

private:
  llvm::Error takeError();

  llvm::Module &M;
  const Request &Asked;
  /// As in `.target sm_90a` and, for `.version 8.8`, 88.
  std::string Target;
  unsigned Version;
  std::unique_ptr<llvm::TargetMachine> Machine;
  /// The first error that LLVM has diagnosed.
  std::string Problem;
};

} // namespace cudasan

#endif
