// A file or standard stream that the runtime writes to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Log.h"

#include "Text.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cudasan {
namespace {

struct Expansion {
  std::vector<std::string> AroundPids = {""};
  bool HasPlaceholder = false;
  std::optional<std::string> Error;
};

Expansion expand(std::string_view Pattern, const Origin &Process) {
  Expansion Result;
  for (size_t At = 0; (At = Pattern.find('%')) != std::string_view::npos;) {
    std::string &Path = Result.AroundPids.back();
    Path += Pattern.substr(0, At);
    const std::string_view Code = Pattern.substr(At, 2);
    Pattern.remove_prefix(At + Code.size());
    Result.HasPlaceholder |= Code != "%%";
    if (Code == "%%") {
      Path += '%';
    } else if (Code == "%p") {
      Result.AroundPids.emplace_back();
    } else if (Code == "%r") {
      Path += std::to_string(Process.Rank.value_or(0));
    } else if (Code == "%h") {
      Path += Process.Host;
    } else if (Code == "%q" && startsWith(Pattern, "{") &&
               Pattern.find('}') != std::string_view::npos) {
      const std::string Variable(takeUntil(Pattern, '}').substr(1));
      const char *Value = getenv(Variable.c_str());
      Path += Value ? Value : "";
    } else {
      Result.Error = fmt::format(
          "expected %p, %r, %h, %q{{VARIABLE}} or %%, not '{}'", Code);
      break;
    }
  }
  Result.AroundPids.back() += Pattern;
  return Result;
}

bool writeAll(int File, std::string_view Text) {
  while (!Text.empty()) {
    const ssize_t Written = ::write(File, Text.data(), Text.size());
    if (Written < 0 && errno == EAGAIN) {
      // Whoever shares the pipe or terminal has made it non-blocking.
      pollfd Writable = {File, POLLOUT, 0};
      poll(&Writable, 1, -1);
    } else if (Written < 0 && errno != EINTR) {
      return false;
    }
    Text.remove_prefix(std::max<ssize_t>(Written, 0));
  }
  return true;
}

/// Waits until the reader's next piece would hold all of \p Size more bytes.
void awaitRoomInPiece(int Pipe, size_t Size) {
  constexpr int MostMilliseconds = 2000;
  // One that reads only at the end must not hold up every report.
  static std::atomic<bool> ReaderIsAway = false;
  for (int Waited = 0, Unread = 0; !ReaderIsAway; ++Waited) {
    if (ioctl(Pipe, FIONREAD, &Unread) || !Unread ||
        Unread + Size <= Log::ForwardedPiece)
      return;
    ReaderIsAway = Waited == MostMilliseconds;
    poll(nullptr, 0, 1);
  }
}

/// Longer text is cut between lines.
void writeInPieces(int Pipe, std::string_view Text) {
  while (!Text.empty()) {
    const size_t LineEnd = Text.rfind('\n', Log::ForwardedPiece - 1);
    const std::string_view Piece = Text.substr(
        0,
        std::min(LineEnd == std::string_view::npos ? Text.find('\n') : LineEnd,
                 Text.size()) +
            1);
    awaitRoomInPiece(Pipe, Piece.size());
    writeAll(Pipe, Piece);
    Text.remove_prefix(Piece.size());
  }
}

} // namespace

std::optional<std::string> Log::check(std::string_view Pattern) {
  return expand(Pattern, {}).Error;
}

Log::Log(std::string_view Pattern, const Origin &Process)
    : HasRank(Process.Rank.has_value()) {
  if (Pattern == "stderr" || Pattern == "stdout")
    Stream = Pattern == "stderr" ? STDERR_FILENO : STDOUT_FILENO;
  if (Pattern.empty() || Stream >= 0)
    return;

  Expansion Path = expand(Pattern, Process);
  PathAroundPids = std::move(Path.AroundPids);
  if (!Path.HasPlaceholder) {
    // A path that ends in a slash must not give hidden files.
    std::string &Name = PathAroundPids.back();
    Name += endsWith(Name, "/") ? "cudasan." : ".";
    // Ids repeat across the hosts that share a file system.
    if (Process.Rank)
      Name += fmt::format("rank{}.", *Process.Rank);
    PathAroundPids.emplace_back();
  }
  // The program may change its directory.
  std::error_code Ignored;
  PathAroundPids.front() =
      std::filesystem::current_path(Ignored) / PathAroundPids.front();
}

bool Log::isForwarded() const {
  struct stat Status = {};
  return HasRank && fstat(Stream, &Status) == 0 && S_ISFIFO(Status.st_mode);
}

void Log::write(std::string_view Text) const {
  if (isForwarded())
    return writeInPieces(Stream, Text);
  if (Stream >= 0) {
    writeAll(Stream, Text);
    return;
  }

  const std::filesystem::path Path =
      fmt::format("{}", fmt::join(PathAroundPids, std::to_string(getpid())));
  std::error_code Ignored;
  std::filesystem::create_directories(Path.parent_path(), Ignored);
  const int File =
      open(Path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  // A network file system may tell of a full disk only on closing.
  const bool Wrote = File >= 0 && writeAll(File, Text);
  if ((File >= 0 && close(File)) || !Wrote)
    writeAll(STDERR_FILENO,
             fmt::format("=={}==WARNING: CudaSanitizer: cannot write '{}': "
                         "{}\n{}",
                         getpid(), Path.string(), strerror(errno), Text));
}

} // namespace cudasan
