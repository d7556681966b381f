// Sorts a log's lines into reports, of which several may be under way at once.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_UNTANGLER_H
#define CUDASAN_TOOLS_CUDASAN_UNTANGLER_H

#include "LogLine.h"

#include <map>

namespace cudasan {

/// The lines of one report, from its headline to its summary, without their
/// prefixes. Lines of the program's own may be left among them.
struct ReportLines {
  std::vector<LogLine> Lines;
  /// No tag told these lines from those of another report under way.
  bool MayBeMixedUp = false;
};

struct UntangledLog {
  std::vector<ReportLines> Reports;
  std::vector<LogLine> LoneHeadlines, LoneSummaries;
};

/// A line goes to the open report whose headline's tag (see tagOf) shares the
/// longest start with its own. No launcher's format has to be known for that.
/// Among equals it goes to the latest report that it can continue.
class Untangler {
public:
  void add(const LogLine &Line);
  UntangledLog finish() &&;

private:
  struct OpenReport : ReportLines {
    /// The least depth that the next frame can have, unless a heading has
    /// announced a new stack.
    uint64_t NextDepth = 0;
    bool HasHeading = false;
    /// The reports in Result whose last line could have been this one's.
    std::vector<size_t> ClosedRivals;

    bool canContinueWith(const LogLine &Line) const;
    void append(const LogLine &Line);
  };
  /// By tag, and then by the negated number of the headline: the latest first.
  using OpenReports = std::map<std::pair<std::string, int64_t>, OpenReport>;

  std::vector<OpenReports::iterator> candidatesFor(const LogLine &Line);
  void open(const LogLine &Headline);
  void close(const LogLine &Last);
  void erase(OpenReports::iterator Report);

  OpenReports Open;
  std::optional<OpenReports::iterator> Latest;
  /// Lines outside any report since the last headline. They are the program's,
  /// unless a lone summary shows them to be the end of a report.
  std::vector<std::string_view> Outside;
  size_t SureOutside = 0;
  UntangledLog Result;
};

} // namespace cudasan

#endif
