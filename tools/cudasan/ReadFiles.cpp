// Finds logs, and hands each line to the reader of its format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Logs.h"
#include "host/Output/Color.h"
#include "host/Output/Text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fmt/format.h>

namespace cudasan {
namespace {

/// A line has several records if a process added to a log that was cut short.
/// Returns false at one that this release cannot read.
bool readRecords(std::string_view Line, const std::string &Place, Logs &Into) {
  while (!Line.empty()) {
    const std::string_view Record = Line.substr(0, Line.find(RecordStart, 1));
    Line.remove_prefix(Record.size());
    const RecordState State = readRecord(Record, Into);
    if (State == RecordState::TooNew)
      return false;
    if (State == RecordState::Damaged)
      Into.Damaged.push_back(Place + ": skipped an incomplete record");
  }
  return true;
}

void readLines(std::string_view Text, const std::string &Name, Logs &Into) {
  TextReader Reports(Name, Into);
  for (size_t Number = 1; !Text.empty(); ++Number) {
    std::string_view Line = takeUntil(Text, '\n');
    Line = Line.substr(0, Line.find_last_not_of('\r') + 1);
    const bool IsCutEarly =
        Text.empty() && Line.size() > 1 && startsWith(RecordStart, Line);
    const size_t Start = IsCutEarly ? 0 : Line.find(RecordStart);
    if (Start == std::string_view::npos) {
      Reports.read(Line, Number);
      continue;
    }
    const std::string Place = fmt::format("{}:{}", Name, Number);
    if (!readRecords(Line.substr(Start), Place, Into))
      return Into.Unread.push_back(Place + ": this log needs a newer cudasan");
  }
  Reports.interrupt();
}

void readOneFile(const std::string &Path, Logs &Into) {
  std::string Text;
  if (!readFile(Path == "-" ? "/dev/stdin" : Path, Text))
    return Into.Unread.push_back(
        fmt::format("cannot read '{}': {}", Path, strerror(errno)));
  // A compressed log must not pass for a clean one.
  if (Text.find('\0') != std::string::npos &&
      Text.find(RecordStart) == std::string::npos &&
      Text.find("CudaSanitizer: ") == std::string::npos)
    return Into.Unread.push_back(
        fmt::format("'{}' is not a log: it is not UTF-8 text", Path));
  ++Into.Files;
  readLines(uncolored(Text), Path, Into);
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
