// Tells the lines of a text report by their content, wherever they start.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_LOGLINE_H
#define CUDASAN_TOOLS_CUDASAN_LOGLINE_H

#include "report/Fold.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <unordered_set>

namespace cudasan {

struct LogLine {
  enum class Role : uint8_t {
    Headline, ///< `==PID==ERROR: CudaSanitizer: KIND ...`
    Frame,    ///< `    #0 FUNCTION PLACE`
    Fold,     ///< `       ... through FUNCTION (3 library frames)`
    Source,   ///< `     12 | a[i] = 0;`
    Summary,  ///< `SUMMARY: CudaSanitizer: KIND PLACE in NAME`
    Message,  ///< Any other line that starts with `==PID==` and names the tool.
    Unknown,  ///< A report's sentence, or the program's own output.
  };

  Role Is = Role::Unknown;
  /// What precedes the runtime's text: a launcher's tag, a time stamp, output
  /// that lacked a newline. An unknown line is all Body.
  std::string_view Prefix, Body;
  /// The line's number in its log, from 1.
  size_t Number = 0;
  /// The process of a headline or a message, or the depth of a frame.
  uint64_t Id = 0;

  /// What follows "CudaSanitizer: " in a headline, a summary or a message.
  std::string_view statement() const;
};

class LineClassifier {
public:
  explicit LineClassifier(std::string_view Log);
  /// Takes the log's lines in order.
  LogLine classify(std::string_view Text, size_t Number);

private:
  std::optional<LogLine> asSource(std::string_view Text) const;
  std::optional<LogLine> asFrame(std::string_view Text) const;

  /// Some services strip or squeeze the spaces that start a line.
  bool KeepsIndentation;
  /// The line numbers in the frames so far. Only these lines can be quoted.
  std::unordered_set<unsigned> FrameLines;
};

/// From the body of a frame's line.
Frame parseFrame(std::string_view Body);

/// From the body of a line that stands for library frames.
struct FoldedRun {
  explicit FoldedRun(std::string_view Body);

  /// Folded is 0 if the line is no such line.
  ShownFrame Run;
  /// Whether the run belongs before the frame that it is printed after.
  bool IsCalled = false;
};

struct Summary {
  explicit Summary(const LogLine &Line);

  std::string_view Kind, Place;
  /// The kernel, or else the host function. Empty if the line is cut short.
  std::string_view Name;

  /// All that the summary alone tells of the faulty frame.
  Frame frame() const;
  /// Ignores the name, which a test runner that repeats the line may shorten.
  bool operator<(const Summary &Other) const {
    return std::tie(Kind, Place) < std::tie(Other.Kind, Other.Place);
  }
};

/// Removes the digits that start \p Text, and returns their value.
std::optional<uint64_t> takeNumber(std::string_view &Text);

} // namespace cudasan

#endif
