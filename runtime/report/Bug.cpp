// What suppressions match and logs are merged by: an error's kind and places.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Bug.h"

#include <algorithm>
#include <filesystem>

namespace cudasan {

Frame culprit(const Stack &Frames) {
  const auto Own = std::find_if(Frames.begin(), Frames.end(),
                                [](const Frame &F) { return !F.InLibrary; });
  if (Own != Frames.end())
    return *Own;
  return Frames.empty() ? Frame() : Frames.front();
}

std::string location(const Frame &F) {
  std::string Text = F.File.empty() ? "<unknown>" : F.File;
  if (F.Line)
    Text += ":" + std::to_string(F.Line);
  if (F.Line && F.Column)
    Text += ":" + std::to_string(F.Column);
  return Text;
}

std::string pathOf(const Frame &F) {
  if (!F.Line && F.File.rfind('(', 0) == 0) {
    const size_t Offset = F.File.rfind("+0x");
    return Offset == std::string::npos ? "" : F.File.substr(1, Offset - 1);
  }
  if (F.File.empty())
    return "";
  return (std::filesystem::path(F.Directory) / F.File).lexically_normal();
}

} // namespace cudasan
