// Turns the user's arguments into those for the real Clang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_REWRITE_H
#define CUDASAN_DRIVER_REWRITE_H

#include "CommandLine.h"
#include "Installation.h"
#include "SanitizerArgs.h"
#include "Toolkit.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan {

/// Returns \p Arguments untouched when they hold no flag of ours, also inside
/// response files. Never falls back to an unchecked build: that would look
/// like a clean one.
llvm::Expected<Words> rewriteArguments(const Words &Arguments,
                                       const Installation &Self,
                                       llvm::vfs::FileSystem &Files);

/// Adds what the checks need, if any are on, and what any CUDA build does.
llvm::Expected<Words> completeCommand(const SanitizerArgs &Sanitize,
                                      const Installation &Self,
                                      llvm::vfs::FileSystem &Files);

llvm::Expected<Toolkit> toolkitFor(const CommandLine &Command,
                                   const Installation &Self,
                                   llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
