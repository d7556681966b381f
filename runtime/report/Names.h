// The forms of a function's name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_NAMES_H
#define CUDASAN_RUNTIME_REPORT_NAMES_H

#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

std::string demangle(const std::string &Symbol);

/// The pass cuts a very long name short, and ends it with "...". This closes
/// the brackets that are then open: `f<A<int, B...` gives `f<A<int, B...>>`.
std::string withBracketsClosed(std::string_view Demangled);

/// How many levels of brackets keep their contents: of template arguments, and
/// of parameters. With 1 and 0, `f<A<B>>(C)` becomes `f<A<...>>(...)`.
struct BracketDepths {
  size_t Angle, Round;
};
/// Contents of a few characters, such as `<float>`, stay at any depth.
std::string withBracketsEmptied(std::string_view Demangled, BracketDepths Kept);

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
