// Lifts PTX modules to LLVM IR, which the sanitizer's passes can then take.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_LIFT_H
#define CUDASAN_PTX_LIFT_LIFT_H

#include "PTX/Attributes.h"
#include "PTX/Module.h"
#include "llvm/IR/Module.h"

namespace cudasan::ptx {

struct LiftOptions {
  /// Empty for all kernels, which then get variables of their own.
  llvm::StringRef Kernel;
  /// Makes predicated loads and stores, and those with cache hints, plain IR
  /// too. That is slower than leaving them as they are.
  bool ExposesAllAccesses = false;
};

struct Lifted {
  std::unique_ptr<llvm::Module> Code;
  /// Whether it takes or calls an address of a function that only lifted
  /// kernels agree on: see Symbols::addressOf.
  bool HasOwnFunctionAddresses = false;
};

/// \p Linked is one module, or all those of a device link. Control flow,
/// integer arithmetic and plain accesses become IR. Each other instruction
/// stays one line of inline PTX, so results keep their bits, and new
/// instructions need no work. An error says why the code cannot be lifted.
llvm::Expected<Lifted> lift(llvm::ArrayRef<Unit> Linked,
                            const LiftOptions &Opts,
                            llvm::LLVMContext &Context);

} // namespace cudasan::ptx

#endif
