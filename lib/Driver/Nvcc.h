// Turns a command for nvcc into one for Clang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCC_H
#define CUDASAN_DRIVER_NVCC_H

#include "CommandLine.h"
#include "Installation.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan::nvcc {

struct Translation {
  /// If there is any, printing it is all that the command does.
  std::string Answer;
  /// The toolkit's nvcc, or nothing for Clang.
  std::string Program;
  Words Arguments;
  Words Warnings;
  /// For standard error, before the program runs.
  std::string Profile = "";
};

/// The build is sanitized unless \p Command has -fno-sanitize=cuda-memory.
llvm::Expected<Translation> translate(const Words &Command,
                                      const Installation &Self,
                                      llvm::vfs::FileSystem &Files);

} // namespace cudasan::nvcc

#endif
