// Calls from host code to the host runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_HOSTHOOK_H
#define CUDASAN_INSTRUMENTATION_CORE_HOSTHOOK_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan {

/// Emits `if (Condition && Name) Name(Arguments)` in an unlikely block. The
/// reference is weak, since a file without kernels may be linked without the
/// runtime.
void emitHostHook(llvm::IRBuilderBase &Builder, llvm::Value *Condition,
                  llvm::StringRef Name,
                  llvm::ArrayRef<llvm::Value *> Arguments);

// Its two halves, for a condition that only holds if the runtime is there.
void enterUnlikelyBlock(llvm::IRBuilderBase &Builder, llvm::Value *Condition);
void emitHostCall(llvm::IRBuilderBase &Builder, llvm::StringRef Name,
                  llvm::ArrayRef<llvm::Value *> Arguments);
/// Such a call of a function that returns 0 or 1, in 64 bits. Returns an i1.
llvm::Value *emitHostQuestion(llvm::IRBuilderBase &Builder,
                              llvm::StringRef Name,
                              llvm::ArrayRef<llvm::Value *> Arguments);

} // namespace cudasan

#endif
