// A file or standard stream that the runtime writes to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_LOG_H
#define CUDASAN_RUNTIME_REPORT_LOG_H

#include "Origin.h"

#include <string_view>
#include <vector>

namespace cudasan {

class Log {
public:
  /// Open MPI forwards what ranks write in pieces of this size, and another
  /// rank's piece may come between any two.
  static constexpr size_t ForwardedPiece = 4096;

  /// Returns what is wrong with a value of log_path, if anything.
  static std::optional<std::string> check(std::string_view Pattern);

  /// An empty pattern gives a log that is off.
  Log(std::string_view Pattern, const Origin &Process);

  bool isOn() const { return Stream >= 0 || !PathAroundPids.empty(); }
  /// The descriptor of a standard stream, or -1.
  int stream() const { return Stream; }
  /// Whether a launcher merges it with the output of other ranks.
  bool isForwarded() const;

  /// Unbuffered, so that the text outlives a kill. What a file does not take
  /// goes to standard error.
  void write(std::string_view Text) const;

private:
  int Stream = -1;
  bool HasRank;
  /// The process's id goes between these, and changes with a fork.
  std::vector<std::string> PathAroundPids;
};

} // namespace cudasan

#endif
