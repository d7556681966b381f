// Turns the reports of many processes into one entry for each bug.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_MERGE_H
#define CUDASAN_TOOLS_CUDASAN_MERGE_H

#include "Logs.h"

namespace cudasan {

struct Processes : std::set<LoggedProcess> {
  std::set<unsigned> ranks() const;
  std::set<std::string> hosts() const;
  /// "4 processes, ranks 0-2,7, on node17".
  std::string describe() const;
};

struct Merged {
  struct Entry {
    /// That of the lowest rank.
    Finding Example;
    Processes HitBy;
  };
  struct Notice {
    std::string Text;
    bool IsFailure = false;
    Processes From;
  };

  /// The most widespread first.
  std::vector<Entry> Bugs;
  std::vector<Notice> Notices;
  std::vector<Suppression> Unmatched;
  size_t Files = 0, SuppressedReports = 0;
  /// Why the logs may not tell all.
  std::vector<std::string> Gaps;

  bool hasFailed() const;
};

Merged merge(Logs Read, const Suppressions &Extra);

std::string writeText(const Merged &All);
std::string writeSuppressions(const Merged &All);
/// Files under \p SourceRoot, an absolute path, are named relative to it.
std::string writeSarif(const Merged &All, const std::string &SourceRoot);

} // namespace cudasan

#endif
