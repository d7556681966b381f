// Takes a command of cudasan-flang apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_FLANGCOMMAND_H
#define CUDASAN_DRIVER_FLANGCOMMAND_H

#include "SanitizerArgs.h"

namespace cudasan {

struct FlangCommand {
  static llvm::Expected<FlangCommand> parse(const Words &Arguments,
                                            llvm::vfs::FileSystem &Files);

  struct Source {
    std::string Path;
    bool IsCuda;
    /// Its place in ForLink.
    size_t Position;
  };
  enum class Goal { Program, Objects, FrontEndOnly };

  /// Its ForClang has only the options that choose toolkit and architectures.
  SanitizerArgs Sanitize;
  Goal Makes = Goal::Program;
  std::vector<Source> Sources;
  std::string Output;
  /// flang's own options, without inputs or output, and with them.
  Words ForCompile, ForLink;
  bool HasInputs = false;
  /// For cudasan-lower-cuf.
  Words ForLowering;
  unsigned OptimizationLevel = 0;
};

} // namespace cudasan

#endif
