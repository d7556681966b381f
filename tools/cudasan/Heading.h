// Recognises the line that introduces a stack, such as "freed by cudaFree at:".
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_HEADING_H
#define CUDASAN_TOOLS_CUDASAN_HEADING_H

#include <cstdint>
#include <string_view>

namespace cudasan {

/// The program may print lines such as "results:" in the middle of a report.
/// Of the lines that precede a stack, the most certain is its heading.
struct Heading {
  enum class Certainty : uint8_t {
    None,
    EndsInColon,
    /// Ends in " at:" or starts with "while ", as a later release's may.
    HasUsualForm,
    Known,
  };

  Heading() = default;
  explicit Heading(std::string_view Line);

  /// Whether the stack is that of a second thread that takes part in the error.
  bool isOfOtherThread() const;
  bool isOfLaunch() const;
  /// "freed by cudaFree".
  std::string_view label() const;

  /// The line, without any output that precedes a known heading on it.
  std::string_view Text;
  Certainty Is = Certainty::None;
};

} // namespace cudasan

#endif
