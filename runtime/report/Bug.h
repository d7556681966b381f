// What suppressions match and logs are merged by: an error's kind and places.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_BUG_H
#define CUDASAN_RUNTIME_REPORT_BUG_H

#include <string>
#include <vector>

namespace cudasan {

struct Frame {
  std::string Function;
  /// Without debug information, the module and offset, and Line is 0.
  std::string File;
  std::string Directory;
  unsigned Line = 0;
  unsigned Column = 0;
  bool InLibrary = false;
};
using Stack = std::vector<Frame>;

struct Bug {
  /// Text, since a log may come from a release that knows more kinds.
  std::string Kind;
  /// The stack of each access, call or thread that takes part; at least one.
  std::vector<Stack> Sites;
  std::string Kernel;
};

/// The innermost frame that the user can change.
Frame culprit(const Stack &Frames);
/// `file:line:column`, as far as they are known.
std::string location(const Frame &F);
/// The source file, in full where that is known, or else the module.
std::string pathOf(const Frame &F);

} // namespace cudasan

#endif
