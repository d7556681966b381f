// Leaves out of text reports what would bury the user's code: the frames of
// libraries, and long lists of template arguments and parameters.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fold.h"

#include "Names.h"

#include <algorithm>
#include <fmt/format.h>

namespace cudasan {
namespace {

constexpr size_t LongestName = 100;

/// A frame in a library with no symbols is known only by its module.
std::string nameOfRun(const Frame &Outermost) {
  if (Outermost.Function != "??" && !Outermost.Function.empty())
    return foldName(
        FunctionName(withBracketsClosed(Outermost.Function)).bare());
  const std::string Path = pathOf(Outermost);
  return Path.empty() ? "??" : Path.substr(Path.rfind('/') + 1);
}

} // namespace

std::string foldName(const std::string &Demangled) {
  if (Demangled.size() <= LongestName)
    return Demangled;
  // Template arguments go last, since they tell a kernel's instances apart.
  constexpr BracketDepths Steps[] = {{2, 2}, {1, 1}, {1, 0}, {0, 0}};
  const std::string Whole = withBracketsClosed(Demangled);
  std::string Text;
  for (const BracketDepths Kept : Steps) {
    const FunctionName Name(withBracketsEmptied(Whole, Kept));
    Text = fmt::format("{}{}", fmt::join(Name.Scopes, "::"), Name.Parameters);
    if (Text.size() <= LongestName)
      break;
  }
  return Text;
}

std::vector<ShownFrame> foldStack(const Stack &Frames) {
  const bool HasOwn = std::any_of(Frames.begin(), Frames.end(),
                                  [](const Frame &F) { return !F.InLibrary; });
  std::vector<ShownFrame> Shown;
  for (const Frame &F : Frames) {
    if (!F.InLibrary || (!HasOwn && Shown.empty())) {
      Shown.push_back({F});
      Shown.back().Function = foldName(F.Function);
      continue;
    }
    if (Shown.empty() || !Shown.back().Folded)
      Shown.emplace_back().InLibrary = true;
    Shown.back().Function = nameOfRun(F);
    ++Shown.back().Folded;
  }
  return Shown;
}

} // namespace cudasan
