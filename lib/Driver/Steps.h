// Runs the programs that a stand-in compiler needs besides its last.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_STEPS_H
#define CUDASAN_DRIVER_STEPS_H

#include "CommandLine.h"
#include "llvm/Support/FileSystem.h"

namespace cudasan {

/// If the program fails, it has printed its own errors, or written them to the
/// file \p Errors, and the result has no message.
llvm::Error runStep(const Words &Command,
                    std::optional<llvm::StringRef> Errors = std::nullopt);

/// The program's own errors are left for the command that follows to report.
llvm::Expected<std::string> outputOf(const std::string &Program,
                                     const Words &Arguments);

/// Goes, with all that is in it, when this does.
class ScratchDirectory {
public:
  static llvm::Expected<ScratchDirectory> create();
  ScratchDirectory(ScratchDirectory &&From) noexcept
      : Path(std::exchange(From.Path, {})) {}
  ~ScratchDirectory() {
    if (!Path.empty())
      std::ignore = llvm::sys::fs::remove_directories(Path);
  }

  const std::string &path() const { return Path; }

private:
  explicit ScratchDirectory(std::string Path) : Path(std::move(Path)) {}

  std::string Path;
};

} // namespace cudasan

#endif
