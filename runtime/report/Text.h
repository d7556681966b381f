// Small things done to text.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_TEXT_H
#define CUDASAN_RUNTIME_REPORT_TEXT_H

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

inline bool startsWith(std::string_view Text, std::string_view Front) {
  return Text.substr(0, Front.size()) == Front;
}

inline bool endsWith(std::string_view Text, std::string_view Back) {
  return Text.size() >= Back.size() &&
         Text.substr(Text.size() - Back.size()) == Back;
}

/// Removes what comes before \p Separator, and that too. Returns the former.
inline std::string_view takeUntil(std::string_view &Text, char Separator) {
  const std::string_view Front = Text.substr(0, Text.find(Separator));
  Text.remove_prefix(std::min(Front.size() + 1, Text.size()));
  return Front;
}

std::string_view trimmed(std::string_view Text);
std::string replaced(std::string_view Text, std::string_view Old,
                     std::string_view New);
/// "1 byte", "2 bytes".
std::string counted(uint64_t Count, const char *Noun);

/// "did you mean 'NAME'?" for the name that takes the fewest edits to reach.
std::string didYouMean(std::string_view Typed,
                       const std::vector<std::string_view> &Names);

/// A file's text as UTF-8 with newlines, however an editor or a shell saved it:
/// as UTF-16, with byte-order marks or no-break spaces, or with a carriage
/// return for each newline. One before a newline is left for trimmed().
std::string decoded(std::string_view Bytes);

/// Returns false, and leaves the cause in errno, if the file cannot be read.
bool readFile(const std::string &Path, std::string &Into);

} // namespace cudasan

#endif
