// Understands what launchers and CI services put before each line.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_PREFIXES_H
#define CUDASAN_TOOLS_CUDASAN_PREFIXES_H

#include <optional>
#include <string>
#include <string_view>

namespace cudasan {

/// The start of \p Text without its time stamps and padding. What is left of a
/// prefix, its tag, is the same on all the lines of one process:
/// "12:00:01.5 [1,3]<stderr>:" has the tag "[1,3]<stderr>:".
std::string tagOf(std::string_view Text);

/// Open MPI tags pieces of output and not lines, so one rank's unfinished line
/// may precede another's tag. Returns \p Line from its last such tag.
std::string_view fromLastMpiTag(std::string_view Line);

size_t commonLength(std::string_view A, std::string_view B);

/// What follows a prefix that has the form of \p Model, if \p Line has one.
/// Its numbers, words and padding may differ from the model's.
std::optional<std::string_view> afterPrefixLike(std::string_view Model,
                                                std::string_view Line);

} // namespace cudasan

#endif
