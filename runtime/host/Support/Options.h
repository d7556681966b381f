// The run-time options.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_OPTIONS_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudasan {

struct RuntimeOptions {
#define CUDASAN_OPTION(Type, Field, Name, Default, Meaning)                    \
  Type Field = Default;
#include "Options.inc"
#undef CUDASAN_OPTION

  /// Reads `name=value` pairs between colons, commas or white space; a value
  /// that holds one of those is quoted. Returns what is wrong, if anything.
  std::optional<std::string> parse(std::string_view Text);

  static std::string help();
};

/// A default, as the list of options shows it.
inline std::string describeDefault(int Value) { return std::to_string(Value); }
inline std::string describeDefault(std::nullopt_t) { return "unset"; }
inline std::string describeDefault(const char *Value) {
  return *Value ? Value : "none";
}

} // namespace cudasan

#endif
