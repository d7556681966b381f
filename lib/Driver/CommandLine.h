// A Clang command line, read with Clang's own option table.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_COMMANDLINE_H
#define CUDASAN_DRIVER_COMMANDLINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <string>
#include <vector>

namespace cudasan {

/// Command-line arguments, without the program's name.
using Words = std::vector<std::string>;

enum class Side { Host, Device };

/// Where kernels run.
enum class DeviceKind { GPU, CPU };

llvm::Expected<Words> expandResponseFiles(const Words &Arguments,
                                          llvm::vfs::FileSystem &Files);

class CommandLine {
public:
  /// Response files must have been expanded.
  explicit CommandLine(Words Arguments);
  CommandLine(const CommandLine &) = delete;
  CommandLine &operator=(const CommandLine &) = delete;

  const llvm::opt::InputArgList &args() const { return Args; }
  /// How \p A was written.
  llvm::ArrayRef<std::string> spelling(const llvm::opt::Arg &A) const;
  /// The last option when its value is missing, else nothing.
  llvm::ArrayRef<std::string> unfinishedOption() const;

  /// The options that one side's compile sees, -Xarch_* unwrapped.
  Words wordsFor(Side S) const;

  bool compilesCuda() const { return HasCudaInput; }
  bool compilesPlainCxx() const { return HasCxxInput; }
  bool usesRelocatableDeviceCode() const;
  /// Whether the command goes at least as far as host object files.
  bool makesObjects() const;
  /// Whether it makes an executable or a shared library.
  bool linksProgram() const;

private:
  void classifyInputs();

  Words Storage;
  llvm::opt::InputArgList Args;
  size_t NumParsed = 0;
  bool HasCudaInput = false;
  bool HasCxxInput = false;
  bool HasLinkableInput = false;
};

} // namespace cudasan

#endif
