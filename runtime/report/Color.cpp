// Colour for reports on a terminal.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Color.h"

#include "Text.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

namespace cudasan {
namespace {

/// The parameters of an ANSI escape; null for a plain line.
const char *styleOf(std::string_view Line) {
  auto Has = [&](const char *Part) {
    return Line.find(Part) != std::string_view::npos;
  };
  if (startsWith(Line, " "))
    return startsWith(trimmed(Line), "|") ? "1;32" : nullptr;
  if (Has("==ERROR: ") || Has("==FATAL: "))
    return "1;31";
  if (Has("==WARNING: "))
    return "1;35";
  if (startsWith(Line, "SUMMARY: "))
    return "1";
  return endsWith(Line, ":") ? "36" : nullptr;
}

/// The length of the terminal command (ECMA-48) that follows an escape byte.
size_t lengthOfCommand(std::string_view Text) {
  const auto EndOfRun = [&](size_t At, char Lowest, char Highest) {
    while (At < Text.size() && Text[At] >= Lowest && Text[At] <= Highest)
      ++At;
    return At;
  };
  // A title, a link or a CI service's time stamp runs to a bell or an escape.
  if (startsWith(Text, "]") || startsWith(Text, "_")) {
    const size_t End = std::min(Text.find_first_of("\a\n"), Text.size());
    return End + startsWith(Text.substr(End), "\a");
  }
  const size_t Last =
      startsWith(Text, "[") ? EndOfRun(1, ' ', '?') : EndOfRun(0, ' ', '/');
  return std::min(EndOfRun(Last, '0', '~'), Last + 1);
}

} // namespace

std::optional<std::string> checkColorMode(std::string_view Mode) {
  const std::vector<std::string_view> Modes = {"auto", "always", "never"};
  if (std::find(Modes.begin(), Modes.end(), Mode) != Modes.end())
    return std::nullopt;
  return "expected auto, always or never";
}

bool wantsColor(std::string_view Mode, int File) {
  if (Mode != "auto")
    return Mode == "always";
  const char *Refusal = getenv("NO_COLOR"), *Terminal = getenv("TERM");
  return isatty(File) && !(Refusal && *Refusal) &&
         !(Terminal && std::string_view(Terminal) == "dumb");
}

std::string colored(std::string_view Text) {
  std::string Result;
  while (!Text.empty()) {
    const std::string_view Line = takeUntil(Text, '\n');
    if (const char *Style = styleOf(Line))
      Result.append("\033[").append(Style).append("m").append(Line) +=
          "\033[0m";
    else
      Result += Line;
    Result += '\n';
  }
  return Result;
}

std::string uncolored(std::string_view Text) {
  std::string Result(takeUntil(Text, '\033'));
  while (!Text.empty()) {
    const std::string_view Piece = takeUntil(Text, '\033');
    Result += Piece.substr(lengthOfCommand(Piece));
  }
  return Result;
}

} // namespace cudasan
