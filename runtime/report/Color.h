// Colour for reports on a terminal.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_COLOR_H
#define CUDASAN_RUNTIME_REPORT_COLOR_H

#include <optional>
#include <string>
#include <string_view>

namespace cudasan {

/// Returns what is wrong with \p Mode, unless it is auto, always or never.
std::optional<std::string> checkColorMode(std::string_view Mode);
bool wantsColor(std::string_view Mode, int File);

/// Works on finished text, so that saved reports can be coloured too.
std::string colored(std::string_view Text);
std::string uncolored(std::string_view Text);

} // namespace cudasan

#endif
