// Recognises the line that introduces a stack, such as "freed by cudaFree at:".
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Heading.h"

#include "report/Text.h"

namespace cudasan {
namespace {

constexpr std::string_view Where = " at:", Launched = ">>> launched at:";

/// How each heading that the runtime prints starts, and a part of its rest.
constexpr std::pair<std::string_view, std::string_view> KnownHeadings[] = {
    {"kernel ", Launched},
    {"or, by an earlier launch ", Where},
    {"allocated by ", Where},
    {"freed by ", Where},
    {"the value is used", Where},
    {"it is declared", Where},
    {"while thread (", ") "},
    {"while lane ", " waits "},
    {"while ", " threads from thread ("}};

} // namespace

Heading::Heading(std::string_view Line) : Text(Line) {
  if (!endsWith(Line, ":"))
    return;
  Is = endsWith(Line, Where) || isOfOtherThread() ? Certainty::HasUsualForm
                                                  : Certainty::EndsInColon;
  for (const auto &[Start, Part] : KnownHeadings)
    if (const size_t At = Line.find(Start);
        Line.find(Part, At) != std::string_view::npos) {
      Text = Line.substr(At);
      Is = Certainty::Known;
      return;
    }
}

bool Heading::isOfOtherThread() const { return startsWith(Text, "while "); }
bool Heading::isOfLaunch() const { return endsWith(Text, Launched); }

std::string_view Heading::label() const {
  return Text.substr(0,
                     Text.size() - (endsWith(Text, Where) ? Where.size() : 1));
}

} // namespace cudasan
