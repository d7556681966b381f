// Picks reports and warnings out of a program's output.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Logs.h"
#include "host/Output/Text.h"

#include <charconv>
#include <fmt/format.h>

namespace cudasan {
namespace {

constexpr size_t Nowhere = std::string_view::npos;
constexpr std::string_view Headline = "==ERROR: CudaSanitizer: ",
                           SummaryLine = "SUMMARY: CudaSanitizer: ";

template <class Number> bool readNumber(std::string_view Text, Number &Into) {
  return !Text.empty() && Text.find_first_not_of("0123456789") == Nowhere &&
         std::from_chars(Text.begin(), Text.end(), Into).ec == std::errc();
}

/// Removes a last `:NUMBER`, and returns it or 0.
unsigned takeLastNumber(std::string_view &Text) {
  const size_t Colon = Text.rfind(':');
  unsigned Number = 0;
  if (Colon != Nowhere && readNumber(Text.substr(Colon + 1), Number))
    Text = Text.substr(0, Colon);
  return Number;
}

/// Where `==PID` starts, given where it ends.
size_t findPid(std::string_view Line, size_t End, uint64_t &Pid) {
  const size_t Start = Line.substr(0, End).rfind("==");
  return Start != Nowhere &&
                 readNumber(Line.substr(Start + 2, End - Start - 2), Pid)
             ? Start
             : End;
}

/// From "2 on host node17".
void readOrigin(std::string_view Text, Origin &Into) {
  if (unsigned Rank = 0; readNumber(takeUntil(Text, ' '), Rank))
    Into = {std::string(Text.substr(Text.rfind(' ') + 1)), Rank};
}

/// The space between a frame's function and its file. Both may hold others.
size_t findEndOfFunction(std::string_view Text) {
  int Depth = 0;
  size_t Last = Nowhere;
  for (size_t I = 0; I < Text.size(); ++I) {
    Depth += (Text[I] == '(') - (Text[I] == ')');
    if (Depth || Text[I] != ' ')
      continue;
    Last = I;
    const std::string_view Next = Text.substr(I + 1);
    if (startsWith(Next, "/") ||
        (endsWith(Text.substr(0, I), ")") && !startsWith(Next, "const")))
      break;
  }
  return Last;
}

/// From "#0 FUNCTION FILE:LINE:COLUMN".
Frame readFrame(std::string_view Text) {
  takeUntil(Text, ' ');
  const size_t Space = std::min(findEndOfFunction(Text), Text.size());
  Frame F;
  F.Function = Text.substr(0, Space);
  Text = trimmed(Text.substr(Space));
  F.Column = takeLastNumber(Text);
  F.Line = takeLastNumber(Text);
  if (!F.Line)
    std::swap(F.Line, F.Column);
  F.File = Text == "<unknown>" ? "" : Text;
  return F;
}

/// "KIND PLACE in NAME" tells which frame is the user's, and the kernel.
void readSummary(std::string_view Text, Finding &Into) {
  Into.Kind = takeUntil(Text, ' ');
  Stack &Frames = Into.Sites.front();
  for (size_t Own = 0; Own < Frames.size(); ++Own) {
    const std::string Place = location(Frames[Own]) + " in ";
    if (!startsWith(Text, Place))
      continue;
    for (size_t I = 0; I < Own; ++I)
      Frames[I].InLibrary = true;
    if (Into.Text.find("\n  by thread ") != Nowhere ||
        Into.Text.find("\nkernel ") != Nowhere)
      Into.Kernel = Text.substr(Place.size());
    return;
  }
}

std::optional<Message> readMessage(std::string_view Line) {
  for (const std::string_view Level :
       {"==WARNING: CudaSanitizer: ", "==FATAL: CudaSanitizer: "}) {
    const size_t At = Line.find(Level);
    if (At == Nowhere)
      continue;
    Message M;
    M.IsFailure = startsWith(Level, "==FATAL");
    findPid(Line, At, M.From.Pid);
    std::string_view Text = Line.substr(At + Level.size());
    constexpr std::string_view Rank = " (rank ";
    if (const size_t Open = Text.rfind(Rank);
        Open != Nowhere && endsWith(Text, ")")) {
      Text.remove_suffix(1);
      readOrigin(Text.substr(Open + Rank.size()), M.From);
      Text = Text.substr(0, Open);
    }
    M.Text = Text;
    return M;
  }
  return std::nullopt;
}

} // namespace

void TextReader::interrupt() {
  if (!Report.empty())
    Into.Damaged.push_back(
        fmt::format("{}:{}: skipped an incomplete report", Name, FirstLine));
  Report.clear();
}

void TextReader::read(std::string_view Line, size_t Number) {
  if (Line.find(Headline) != Nowhere) {
    interrupt();
    Report = {Line};
    FirstLine = Number;
  } else if (const size_t Tag = Line.find(SummaryLine); Tag != Nowhere) {
    const bool IsWhole = !Report.empty() && Line.find(" in ", Tag) != Nowhere;
    FirstLine = Report.empty() ? Number : FirstLine;
    Report.push_back(Line);
    if (IsWhole)
      readReport(Line.substr(Tag + SummaryLine.size()), Tag);
    interrupt();
  } else if (std::optional<Message> M = readMessage(Line)) {
    Into.Messages.push_back(std::move(*M));
  } else if (!Report.empty()) {
    Report.push_back(Line);
  }
}

/// Launchers and CI services put a tag or the time before each line.
void TextReader::readReport(std::string_view Summary, size_t TagWidth) {
  constexpr std::string_view ReportedBy = "reported by rank ";
  Finding F;
  const std::string_view First = Report.front();
  F.Text = First.substr(findPid(First, First.find(Headline), F.From.Pid));
  F.Text += '\n';
  Stack *Frames = &F.Sites.emplace_back();
  for (size_t I = 1; I < Report.size(); ++I) {
    const std::string_view Line =
        Report[I].substr(std::min(TagWidth, Report[I].size()));
    F.Text.append(Line) += '\n';
    if (startsWith(Line, "    #")) {
      Frames->push_back(readFrame(trimmed(Line)));
    } else if (startsWith(Line, ReportedBy)) {
      readOrigin(Line.substr(ReportedBy.size()), F.From);
    } else if (startsWith(Line, "while ")) {
      Frames = &F.Sites.emplace_back();
    } else if (!startsWith(Line, " ") && endsWith(Line, ":")) {
      const size_t Ending = endsWith(Line, " at:") ? 4 : 1;
      F.History.push_back(
          {std::string(Line.substr(0, Line.size() - Ending)), {}});
      Frames = &F.History.back().Frames;
    }
  }
  readSummary(Summary, F);
  Into.Findings.push_back(std::move(F));
  Report.clear();
}

} // namespace cudasan
