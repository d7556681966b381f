// nvcc's options, and how a command line of them is read.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCOPTIONS_H
#define CUDASAN_DRIVER_NVCCOPTIONS_H

#include "CommandLine.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan::nvcc {

enum class Action {
  /// Becomes the option's text, in which {} stands for the value.
  Replace,
  /// The same, once for each item of a list.
  ReplaceEach,
  /// The text lists the values allowed, as value:replacement|value:...
  Choose,
  /// Changes nothing that a program can tell, or is what Clang does anyway.
  Ignore,
  /// Left out, with a warning.
  Warn,
  /// An error.
  Refuse,
  /// Compiles no host object, so the command is one for nvcc itself. The text
  /// names what then goes unchecked.
  Delegate,

  Architecture,
  Code,
  GenerateCode,
  ClangArchitecture,
  NoClangArchitecture,
  Arithmetic,
  Define,
  DeviceDebug,
  OptimizeDevice,
  ForwardUnknown,
  HostCompiler,
  HostOptions,
  LinkerOptions,
  PtxasOptions,
  Language,
  NoDeviceLink,
  OptionsFile,
  OutputDirectory,
  Run,
  Verbose,
  Help,
  Version,
  PrintToolkit,
};

struct Option {
  /// Without their dashes.
  llvm::StringLiteral Long, Short;
  bool TakesValue;
  Action Does;
  llvm::StringLiteral Text = "";
};

/// An option of nvcc, or else an input or an option of Clang or of ours.
struct Argument {
  const Option *Known = nullptr;
  std::string Value;
  Words Spelling;
};

llvm::ArrayRef<Option> allOptions();

/// Reads options files and response files too.
llvm::Expected<std::vector<Argument>> parse(const Words &Command,
                                            llvm::vfs::FileSystem &Files);

/// Splits at commas, but for those in double quotes or after a backslash.
Words splitList(llvm::StringRef List);

/// The items of a list that nvcc would pass to a program through a shell.
Words splitOptions(llvm::StringRef List);

} // namespace cudasan::nvcc

#endif
