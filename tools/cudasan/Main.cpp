// The command line of `cudasan`, which works on saved reports, or starts a
// program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Merge.h"
#include "host/Support/Options.h"
#include "report/Color.h"
#include "report/Text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fmt/format.h>
#include <getopt.h>
#include <unistd.h>

using namespace cudasan;

namespace {

constexpr const char *Usage =
    R"(usage: cudasan run [FLAGS] [--] PROGRAM [ARGUMENTS...]
       cudasan report [OPTIONS] LOGS...
       cudasan options

`run` checks a program as it was built. `cudasan run --help` lists its flags.

`report` merges logs into one entry for each bug. A log is a file of JSON
records or of text, a directory of those, or - for standard input.

  --format=FORMAT      text (the default), sarif or suppressions
  -o, --output=FILE    write there, and not to standard output
  --suppressions=FILE  leave out the bugs that FILE lists; repeatable
  --source-root=DIR    what SARIF paths are relative to; by default, here
  --color=WHEN         auto (the default), always or never

The status is 0 with no bugs, 1 with some, and 2 if the logs cannot tell.

`options` lists the options of CUDASAN_OPTIONS.
)";

enum Status : uint8_t { Clean, FoundBugs, CannotTell };

[[noreturn]] void die(const std::string &Why) {
  fmt::print(stderr, "cudasan: error: {}\n", Why);
  exit(CannotTell);
}

void requireOneOf(const std::vector<std::string_view> &Names,
                  std::string_view Typed, const char *What) {
  if (std::find(Names.begin(), Names.end(), Typed) == Names.end())
    die(fmt::format("unknown {} '{}'; {}", What, Typed,
                    didYouMean(Typed, Names)));
}

struct Request {
  std::string Format = "text", Output, SourceRoot = ".", Color = "auto";
  Suppressions Known;
  std::vector<std::string> Paths;
};

Request parseReportCommand(int Argc, char **Argv) {
  constexpr option Flags[] = {{"format", required_argument, nullptr, 'f'},
                              {"output", required_argument, nullptr, 'o'},
                              {"suppressions", required_argument, nullptr, 's'},
                              {"source-root", required_argument, nullptr, 'r'},
                              {"color", required_argument, nullptr, 'c'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
  Request R;
  for (int Flag = 0;
       (Flag = getopt_long(Argc, Argv, ":o:h", Flags, nullptr)) != -1;)
    switch (Flag) {
    case 'f':
      requireOneOf({"text", "sarif", "suppressions"}, R.Format = optarg,
                   "format");
      break;
    case 'o':
      R.Output = optarg;
      break;
    case 's':
      if (const auto Error = R.Known.load(optarg))
        die(*Error);
      break;
    case 'r':
      R.SourceRoot = optarg;
      break;
    case 'c':
      if (const auto Error = checkColorMode(R.Color = optarg))
        die(fmt::format("bad value '{}' for --color: {}", R.Color, *Error));
      break;
    case 'h':
      fputs(Usage, stdout);
      exit(Clean);
    case ':':
      die(fmt::format("'{}' needs a value", Argv[optind - 1]));
    default: {
      if (optopt)
        die(fmt::format("unknown option '-{:c}'; --help lists them", optopt));
      std::vector<std::string_view> Names;
      for (const option *Known = Flags; Known->name; ++Known)
        Names.emplace_back(Known->name);
      std::string_view Word = Argv[optind - 1];
      const std::string_view Typed = takeUntil(Word, '=');
      die(fmt::format(
          "unknown option '{}'; {}", Typed,
          replaced(didYouMean(Typed.substr(2), Names), " '", " '--")));
    }
    }
  R.Paths.assign(Argv + optind, Argv + Argc);
  if (R.Paths.empty())
    die("no logs given; --help tells how");
  return R;
}

std::string render(const Merged &All, const Request &R, FILE *For) {
  if (R.Format == "sarif")
    return writeSarif(All, std::filesystem::current_path() / R.SourceRoot);
  if (R.Format == "suppressions")
    return writeSuppressions(All);
  return wantsColor(R.Color, fileno(For)) ? colored(writeText(All))
                                          : writeText(All);
}

/// Whether \p Text is a log. This tool's own output quotes reports, but is
/// none.
bool holdsReports(std::string_view Text) {
  const auto Has = [&](std::string_view Part) {
    return Text.find(Part) != std::string_view::npos;
  };
  if (startsWith(uncolored(Text.substr(0, 32)), "Bug 1 of "))
    return false;
  return startsWith(Text, "==") || Has(RecordStart) ||
         Has("==ERROR: CudaSanitizer: ");
}

void protectInputs(const Request &R) {
  std::error_code Absent;
  if (!std::filesystem::is_regular_file(R.Output, Absent))
    return;
  auto IsOutput = [&](const std::string &Path) {
    return std::filesystem::equivalent(Path, R.Output, Absent);
  };
  // As after `-o logs/*`, or for a file in a directory of logs.
  std::string Old;
  const bool IsLog = readFile(R.Output, Old) && holdsReports(decoded(Old));
  if (IsLog || std::any_of(R.Paths.begin(), R.Paths.end(), IsOutput))
    die(fmt::format("the output would overwrite the log '{}'", R.Output));
  for (const Suppression &S : R.Known.entries())
    if (IsOutput(S.File))
      die(fmt::format("the output would overwrite the suppressions in '{}'",
                      S.File));
}

Status report(const Request &R) {
  protectInputs(R);
  Logs Read;
  for (const std::string &Path : R.Paths)
    readLogs(Path, R.Output, Read);
  const bool MissesLogs = !Read.Unread.empty();
  for (const std::string &Why : Read.Unread)
    fmt::print(stderr, "cudasan: error: {}\n", Why);
  for (const std::string &Why : Read.Damaged)
    fmt::print(stderr, "cudasan: warning: {}\n", Why);
  const Merged All = merge(std::move(Read), R.Known);

  FILE *File = R.Output.empty() ? stdout : fopen(R.Output.c_str(), "w");
  const std::string Text = File ? render(All, R, File) : "";
  if (!File || fwrite(Text.data(), 1, Text.size(), File) != Text.size() ||
      fclose(File))
    die(fmt::format("cannot write '{}': {}",
                    R.Output.empty() ? "standard output" : R.Output,
                    strerror(errno)));
  if (All.hasFailed() && !MissesLogs)
    return FoundBugs;
  return All.Gaps.empty() ? Clean : CannotTell;
}

/// That is another program, since it takes the compiler's own parser of flags.
[[noreturn]] void run(char **Arguments) {
  const std::filesystem::path Launcher =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() /
      "../lib/cudasan/cudasan-run";
  execv(Launcher.c_str(), Arguments);
  die(fmt::format("cannot run '{}': {}", Launcher.string(), strerror(errno)));
}

/// As Markdown, for the manual.
void listOptions() {
  puts("| Option | Default | Meaning |\n|---|---|---|");
#define CUDASAN_OPTION(Type, Field, Name, Default, Meaning)                    \
  fmt::print("| `{}` | {} | {} |\n", Name, describeDefault(Default), Meaning);
#include "host/Support/Options.inc"
#undef CUDASAN_OPTION
}

} // namespace

int main(int Argc, char **Argv) {
  if (Argc < 2) {
    fputs(Usage, stderr);
    return CannotTell;
  }
  const std::string_view Command = Argv[1];
  requireOneOf({"run", "report", "options", "--version", "--help", "-h"},
               Command, "command");
  if (Command == "run")
    run(Argv + 1);
  if (Command == "report")
    return report(parseReportCommand(Argc - 1, Argv + 1));
  if (Command == "options")
    listOptions();
  else
    fputs(Command == "--version" ? "cudasan " CUDASAN_VERSION "\n" : Usage,
          stdout);
  return Clean;
}
