// Which functions are left unchecked: -fsanitize-ignorelist.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FILTER_IGNORELIST_H
#define CUDASAN_FILTER_IGNORELIST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SpecialCaseList.h"

#include <memory>
#include <string>
#include <vector>

namespace cudasan {

class IgnoreList {
public:
  /// A file as debug information names it, after any -ffile-prefix-map.
  struct DebugFile {
    llvm::StringRef Directory, Name;
  };
  /// A function, and where it is defined.
  struct Definition {
    llvm::StringRef MangledName;
    /// The file that is being compiled, as the command line names it.
    llvm::StringRef MainFile;
    /// The function's own file, and the main file again. A function without
    /// debug information has neither, and counts as the main file's.
    DebugFile File = {}, UnitFile = {};
  };

  /// The error names the file, and the line where there is one.
  static llvm::Expected<IgnoreList> load(llvm::ArrayRef<std::string> Paths);

  /// The same files, read for another checker than cuda-memory.
  IgnoreList forChecker(llvm::StringLiteral Name) const {
    IgnoreList Copy = *this;
    Copy.Checker = Name;
    return Copy;
  }

  /// Whether some `fun:`, `src:` or `mainfile:` entry for the checker matches
  /// the function, and the last that does has no `=sanitize`.
  bool ignores(const Definition &Function) const;

private:
  std::vector<std::shared_ptr<llvm::SpecialCaseList>> Files;
  llvm::StringRef Checker = "cuda-memory";
};

} // namespace cudasan

#endif
