// Finds logs, and hands each line to the reader of its format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ReadText.h"
#include "report/Color.h"
#include "report/Text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fmt/format.h>

namespace cudasan {
namespace {

std::string describe(const LogPosition &At, const char *Problem) {
  return fmt::format("{}:{}: {}", At.File, At.Line, Problem);
}

/// A line has several records if a process added to a log that was cut short.
/// Returns false at one that this release cannot read.
bool readRecords(std::string_view Line, const LogPosition &At, Logs &Into) {
  while (!Line.empty()) {
    const std::string_view Record = Line.substr(0, Line.find(RecordStart, 1));
    Line.remove_prefix(Record.size());
    const RecordState State = readRecord(Record, At, Into);
    if (State == RecordState::TooNew)
      return false;
    if (State == RecordState::Damaged)
      Into.Damaged.push_back(describe(At, "skipped an incomplete record"));
  }
  return true;
}

/// Whether the line has a record's version field, wherever in the record.
bool hasVersionField(std::string_view Line) {
  constexpr std::string_view Key = RecordStart.substr(1);
  const size_t At = Line.find(Key);
  if (At == std::string_view::npos)
    return false;
  std::string_view Value = trimmed(Line.substr(At + Key.size()));
  return takeNumber(Value) && !startsWith(Value, ".");
}

void readLines(std::string_view Text, const std::string &Name, Logs &Into) {
  TextReader Reports(Name, Text, Into);
  // One error is enough for a log, whose other lines are still read.
  std::optional<std::string> Error;
  const auto Refuse = [&](const LogPosition &At, const char *Why) {
    if (!Error)
      Error = describe(At, Why);
  };
  for (LogPosition At = {Name, 1}; !Text.empty(); ++At.Line) {
    std::string_view Line = takeUntil(Text, '\n');
    Line = Line.substr(0, Line.find_last_not_of(" \t\r") + 1);
    const bool IsCutEarly =
        Text.empty() && Line.size() > 1 && startsWith(RecordStart, Line);
    size_t Start = IsCutEarly ? 0 : Line.find(RecordStart);
    if (Start == std::string_view::npos && !hasVersionField(Line)) {
      Reports.read(Line, At.Line);
      continue;
    }
    // A tool such as jq may have reordered or indented the fields.
    if (Start == std::string_view::npos)
      Start = Line.find("{\"");
    if (Start == std::string_view::npos)
      Refuse(At, "each JSON record must be on one line; `jq -c` rejoins them");
    else if (!readRecords(Line.substr(Start), At, Into))
      Refuse(At, "this log needs a newer cudasan");
  }
  std::move(Reports).finish();
  if (Error)
    Into.Unread.push_back(*Error);
}

void readOneFile(const std::string &Path, Logs &Into) {
  std::string Text;
  if (!readFile(Path == "-" ? "/dev/stdin" : Path, Text))
    return Into.Unread.push_back(
        fmt::format("cannot read '{}': {}", Path, strerror(errno)));
  Text = decoded(Text);
  // A crash can leave a hole of nulls in a file. But a compressed log, which
  // has nulls too, must not pass for a clean one.
  const auto End = std::remove(Text.begin(), Text.end(), '\0');
  const bool HasNulls = End != Text.end();
  Text.erase(End, Text.end());
  if (HasNulls && Text.find(RecordStart) == std::string::npos &&
      Text.find("CudaSanitizer: ") == std::string::npos)
    return Into.Unread.push_back(
        fmt::format("'{}' is not a log: it is not UTF-8 text", Path));
  ++Into.Files;
  Text = uncolored(Text);
  readLines(Text, Path, Into);
}

} // namespace

void readLogs(const std::string &Path, const std::string &Except, Logs &Into) {
  namespace fs = std::filesystem;
  std::error_code Error;
  if (!fs::is_directory(Path, Error))
    return readOneFile(Path, Into);

  std::vector<std::string> Files;
  std::error_code Ignored;
  for (fs::recursive_directory_iterator Next(Path, Error), End;
       !Error && Next != End; Next.increment(Error))
    if (Next->is_regular_file(Ignored) &&
        !fs::equivalent(*Next, Except, Ignored))
      Files.push_back(Next->path());
  if (Error)
    Into.Unread.push_back(
        fmt::format("cannot read all of '{}': {}", Path, Error.message()));
  std::sort(Files.begin(), Files.end());
  for (const std::string &File : Files)
    readOneFile(File, Into);
}

} // namespace cudasan
