// Makes a report fit a number of bytes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_SHORTEN_H
#define CUDASAN_RUNTIME_REPORT_SHORTEN_H

#include "Report.h"

#include <functional>

namespace cudasan {

/// Renders \p R, without the outer frames of its stacks if it would otherwise
/// take more than \p Limit bytes.
std::string
renderWithin(size_t Limit, Report R,
             const std::function<std::string(const Report &)> &Render);

} // namespace cudasan

#endif
