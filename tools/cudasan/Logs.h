// What the tool has read from logs, in either format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_LOGS_H
#define CUDASAN_TOOLS_CUDASAN_LOGS_H

#include "report/Origin.h"
#include "report/Suppressions.h"

#include <set>
#include <tuple>

namespace cudasan {

struct LoggedProcess : Origin {
  uint64_t Pid = 0;

  bool operator<(const LoggedProcess &Other) const {
    return std::tie(Rank, Host, Pid) <
           std::tie(Other.Rank, Other.Host, Other.Pid);
  }
};

struct LogPosition {
  /// As the user named it; `-` is standard input.
  std::string File;
  size_t Line = 0;
};

struct Finding : Bug {
  struct Related {
    std::string Text; ///< "allocated by cudaMalloc".
    Stack Frames;
  };

  LoggedProcess From;
  /// The report as it was printed.
  std::string Text;
  std::vector<Related> History;
  /// "kernel" or "process", where the log tells.
  std::string Stopped;
  bool IsFromJson = false;
  LogPosition Logged;
};

struct Message {
  LoggedProcess From;
  std::string Text;
  bool IsFailure = false;
};

struct Logs {
  size_t Files = 0;
  std::vector<Finding> Findings;
  std::vector<Message> Messages;
  std::set<LoggedProcess> Started;

  /// What the processes' own suppressions hid.
  std::vector<Bug> Hidden;
  /// The processes' entries, and the text of those that matched.
  std::vector<Suppression> Entries;
  std::set<std::string> Matched;

  /// Reports that were cut short or garbled, and files that cannot be read.
  std::vector<std::string> Damaged, Unread;
};

/// Takes a file, a directory with all that is below it but \p Except, or `-`.
void readLogs(const std::string &Path, const std::string &Except, Logs &Into);

/// How every JSON record begins. No string can hold it unescaped.
constexpr std::string_view RecordStart = "{\"cudasan\":";
enum class RecordState : uint8_t { Read, Damaged, TooNew };
/// Reads the record that starts \p Text. Other output may follow it.
RecordState readRecord(std::string_view Text, const LogPosition &At,
                       Logs &Into);

} // namespace cudasan

#endif
