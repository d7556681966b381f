// Leaves out of text reports what would bury the user's code: the frames of
// libraries, and long lists of template arguments and parameters.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_FOLD_H
#define CUDASAN_RUNTIME_REPORT_FOLD_H

#include "Bug.h"

#include <string_view>

namespace cudasan {

/// Returns a short name as it is. A long one loses its return type, and then
/// what its brackets hold, from the inside out, until it fits a line:
/// `launch<ParallelFor<...>>(ParallelFor<...>)`, or at last `launch<...>(...)`.
std::string foldName(const std::string &Demangled);

struct ShownFrame : Frame {
  /// If not 0, this stands for so many library frames, and has no file.
  unsigned Folded = 0;
};

/// Folds the names, and replaces each run of library frames with one frame that
/// has their number in Folded, and the name of the outermost. If no frame is
/// the user's, the innermost stays, since it is the place of the error.
std::vector<ShownFrame> foldStack(const Stack &Frames);

/// The line for a folded run is `... through NAME (3 library frames)`. It has
/// `calls` for `through` if the run starts the stack, and so is printed after
/// the frame that calls it.
constexpr std::string_view FoldCalled = "... calls ",
                           FoldThrough = "... through ", FoldIndent = "       ";
constexpr const char *FoldNoun = "library frame";

} // namespace cudasan

#endif
