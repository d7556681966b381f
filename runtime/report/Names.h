// The forms of a function's name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_NAMES_H
#define CUDASAN_RUNTIME_REPORT_NAMES_H

#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

std::string demangle(const std::string &Symbol);

/// A demangled name, taken apart.
struct FunctionName {
  explicit FunctionName(std::string_view Demangled);

  /// Outermost first, the function last. There is no return type.
  std::vector<std::string> Scopes;
  /// The same without template arguments.
  std::vector<std::string> BareScopes;
  /// With its parentheses; empty for a name that has no list.
  std::string Parameters;

  /// `blas::scale`, from `void blas::scale<float>(float*)`.
  std::string bare() const;
};

} // namespace cudasan

#endif
