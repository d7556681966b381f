// Files that list known errors. See docs/ci.md.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_SUPPRESSIONS_H
#define CUDASAN_RUNTIME_REPORT_SUPPRESSIONS_H

#include "Bug.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace cudasan {

struct Suppression {
  enum class Scope : uint8_t { Function, Source, Kernel };

  std::string File;
  unsigned Line = 0;
  /// `kind:scope:pattern`, without stray spaces.
  std::string Text;

  std::string Kind = {};
  Scope By = Scope::Function;
  std::string Pattern = {};

  /// `file:line: text`.
  std::string describe() const;
};

class Suppressions {
public:
  /// The line that opens a file in the present format.
  static constexpr std::string_view VersionLine = "version:1";

  /// Each returns what is wrong, if anything.
  std::optional<std::string> load(const std::string &Path);
  std::optional<std::string> parse(std::string_view Text,
                                   const std::string &Path);

  const std::vector<Suppression> &entries() const { return Entries; }
  /// All of them, so that none is taken for unused behind an earlier one.
  std::vector<const Suppression *> matching(const Bug &B) const;

private:
  std::optional<std::string> parseLine(std::string_view Line, Suppression New);

  std::vector<Suppression> Entries;
};

/// The line that suppresses \p B.
std::string suppressionFor(const Bug &B);
/// For an error after which a kernel, or else the process, could not go on.
std::string describeSuppressedStop(const Bug &B, bool OnlyOfKernel);

} // namespace cudasan

#endif
