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
  /// The error names the file, and the line where there is one.
  static llvm::Expected<IgnoreList> load(llvm::ArrayRef<std::string> Paths);

  /// The same files, read for another checker than cuda-memory.
  IgnoreList forChecker(llvm::StringLiteral Name) const {
    IgnoreList Copy = *this;
    Copy.Checker = Name;
    return Copy;
  }

  /// Whether a `fun:` or `src:` entry for the checker covers the function.
  bool ignores(llvm::StringRef MangledName, llvm::StringRef SourceFile) const;

private:
  bool covers(llvm::StringRef Prefix, llvm::ArrayRef<std::string> Names) const;

  std::vector<std::shared_ptr<llvm::SpecialCaseList>> Files;
  llvm::StringRef Checker = "cuda-memory";
};

} // namespace cudasan

#endif
