// Tells the lines of a text report by their content, wherever they start.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LogLine.h"

#include "report/Text.h"

#include <cctype>
#include <charconv>

namespace cudasan {
namespace {

using Role = LogLine::Role;

constexpr size_t Nowhere = std::string_view::npos;
constexpr std::string_view ToolName = "CudaSanitizer: ", FrameIndent = "    ";

LogLine splitAt(std::string_view Text, size_t Start, Role Is, uint64_t Id = 0) {
  return {Is, Text.substr(0, Start), Text.substr(Start), 0, Id};
}

/// Where the digits that end \p Text start.
size_t startOfLastDigits(std::string_view Text) {
  return Text.find_last_not_of("0123456789") + 1;
}

/// Removes a last `:NUMBER`, and returns it or 0.
unsigned takeLastNumber(std::string_view &Text) {
  const size_t Start = startOfLastDigits(Text);
  std::string_view Digits = Text.substr(Start);
  if (Digits.empty() || !endsWith(Text.substr(0, Start), ":"))
    return 0;
  Text = Text.substr(0, Start - 1);
  return takeNumber(Digits).value_or(0);
}

/// From `FILE:LINE:COLUMN`, of which the numbers may be missing.
Frame parsePlace(std::string_view Text) {
  Frame F;
  F.Column = takeLastNumber(Text);
  F.Line = takeLastNumber(Text);
  if (!F.Line)
    std::swap(F.Line, F.Column);
  F.File = Text == "<unknown>" ? "" : Text;
  return F;
}

/// Whether the last word could be what location() gives: "a.cu:3:7", "a.cu",
/// "<unknown>" or "(./app+0x1234)".
bool endsInPlace(std::string_view Text) {
  std::string_view Word = Text.substr(Text.rfind(' ') + 1);
  if (Word == "<unknown>" || takeLastNumber(Word))
    return true;
  if (endsWith(Word, ")"))
    return Word.find("0x") != Nowhere;
  const size_t Mark = Word.find_last_of("./");
  return Mark != Nowhere && Mark + 1 < Word.size() &&
         std::isalpha(static_cast<unsigned char>(Word[Mark + 1]));
}

/// The space between a frame's function and its file. Both may hold others.
size_t findEndOfFunction(std::string_view Text) {
  int Depth = 0;
  size_t Last = Text.size();
  for (size_t I = 0; I < Text.size(); ++I) {
    Depth += (Text[I] == '(') - (Text[I] == ')');
    if (Depth || Text[I] != ' ')
      continue;
    Last = I;
    const std::string_view Name = Text.substr(0, I), Next = Text.substr(I + 1);
    if (Name == "main" || startsWith(Next, "/") || startsWith(Next, "./") ||
        startsWith(Next, "../") ||
        (endsWith(Name, ")") && !startsWith(Next, "const")))
      break;
  }
  return Last;
}

/// A line with `==PID` and then \p Marker.
std::optional<LogLine> asLineOfProcess(std::string_view Text,
                                       std::string_view Marker, Role Is) {
  const size_t End = Text.find(Marker);
  if (End == Nowhere)
    return std::nullopt;
  const size_t Start = startOfLastDigits(Text.substr(0, End));
  std::string_view Digits = Text.substr(Start);
  if (!endsWith(Text.substr(0, Start), "=="))
    return splitAt(Text, End, Is);
  return splitAt(Text, Start - 2, Is, takeNumber(Digits).value_or(0));
}

std::optional<LogLine> asLineWithToolName(std::string_view Text) {
  if (Text.find("CudaSanitizer") == Nowhere)
    return std::nullopt;
  if (auto Line =
          asLineOfProcess(Text, "==ERROR: CudaSanitizer: ", Role::Headline))
    return Line;
  if (const size_t At = Text.find("SUMMARY: CudaSanitizer: "); At != Nowhere)
    return splitAt(Text, At, Role::Summary);
  for (const std::string_view Marker :
       {"==WARNING: CudaSanitizer: ", "==FATAL: CudaSanitizer: ",
        "==CudaSanitizer"})
    if (auto Line = asLineOfProcess(Text, Marker, Role::Message))
      return Line;
  return std::nullopt;
}

std::optional<LogLine> asFold(std::string_view Text) {
  if (!endsWith(Text, ")"))
    return std::nullopt;
  size_t Start = std::min(Text.rfind(FoldCalled), Text.rfind(FoldThrough));
  if (Start == Nowhere || !FoldedRun(Text.substr(Start)).Run.Folded)
    return std::nullopt;
  if (endsWith(Text.substr(0, Start), FoldIndent))
    Start -= FoldIndent.size();
  return splitAt(Text, Start, Role::Fold);
}

} // namespace

std::optional<uint64_t> takeNumber(std::string_view &Text) {
  uint64_t Number = 0;
  const auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Number);
  Text.remove_prefix(End - Text.begin());
  return Error == std::errc() ? std::optional(Number) : std::nullopt;
}

std::string_view LogLine::statement() const {
  const size_t At = Body.find(ToolName);
  return At == Nowhere ? "" : Body.substr(At + ToolName.size());
}

LineClassifier::LineClassifier(std::string_view Log)
    : KeepsIndentation(Log.find("    #0 ") != Nowhere) {}

std::optional<LogLine> LineClassifier::asSource(std::string_view Text) const {
  // The line number is right-aligned in this many columns, before " | ".
  constexpr size_t Width = 7;
  for (size_t Bar = Width; (Bar = Text.find(" | ", Bar)) != Nowhere; ++Bar) {
    std::string_view Gutter = Text.substr(Bar - Width, Width);
    if (!startsWith(Gutter, "  "))
      continue;
    Gutter = trimmed(Gutter);
    if (FrameLines.count(takeNumber(Gutter).value_or(0)) && Gutter.empty())
      return splitAt(Text, Bar - Width, Role::Source);
  }
  return std::nullopt;
}

std::optional<LogLine> LineClassifier::asFrame(std::string_view Text) const {
  if (!endsInPlace(Text))
    return std::nullopt;
  // From the right, since `docker build` starts every line with "#12 ".
  for (size_t Hash = Text.size();
       Hash && (Hash = Text.rfind('#', Hash - 1)) != Nowhere;) {
    std::string_view Rest = Text.substr(Hash + 1);
    const std::optional<uint64_t> Depth = takeNumber(Rest);
    // The frames of AddressSanitizer and of gdb start with an address.
    if (!Depth || !startsWith(Rest, " ") || startsWith(trimmed(Rest), "0x"))
      continue;
    if (endsWith(Text.substr(0, Hash), FrameIndent))
      return splitAt(Text, Hash - FrameIndent.size(), Role::Frame, *Depth);
    if (!KeepsIndentation)
      return splitAt(Text, Hash, Role::Frame, *Depth);
  }
  return std::nullopt;
}

LogLine LineClassifier::classify(std::string_view Text, size_t Number) {
  // Quoted source comes first, because it may hold any of the other markers.
  std::optional<LogLine> Line = asSource(Text);
  if (!Line)
    Line = asLineWithToolName(Text);
  if (!Line)
    Line = asFold(Text);
  if (!Line)
    Line = asFrame(Text);
  if (!Line)
    Line = splitAt(Text, 0, Role::Unknown);
  if (Line->Is == Role::Frame)
    if (const unsigned Quotable = parsePlace(Line->Body).Line)
      FrameLines.insert(Quotable);
  Line->Number = Number;
  return *Line;
}

Frame parseFrame(std::string_view Body) {
  Body = trimmed(Body);
  takeUntil(Body, ' ');
  const size_t Space = findEndOfFunction(Body);
  Frame F = parsePlace(trimmed(Body.substr(Space)));
  F.Function = Body.substr(0, Space);
  return F;
}

FoldedRun::FoldedRun(std::string_view Body) {
  Body = trimmed(Body);
  IsCalled = startsWith(Body, FoldCalled);
  Body.remove_prefix((IsCalled ? FoldCalled : FoldThrough).size());
  const size_t Open = Body.rfind(" (");
  if (Open == Nowhere)
    return;
  std::string_view Count = Body.substr(Open + 2);
  const uint64_t Frames = takeNumber(Count).value_or(0);
  Run.Function = Body.substr(0, Open);
  Run.InLibrary = true;
  Run.Folded = startsWith(trimmed(Count), FoldNoun) ? Frames : 0;
}

Summary::Summary(const LogLine &Line) {
  constexpr std::string_view In = " in ";
  std::string_view Text = Line.statement();
  Kind = takeUntil(Text, ' ');
  // A path may hold the word, but a function's name cannot.
  const size_t At = Text.rfind(In);
  Place = Text.substr(0, At);
  if (At != Nowhere)
    Name = Text.substr(At + In.size());
}

Frame Summary::frame() const {
  Frame F = parsePlace(Place);
  F.Function = Name;
  return F;
}

} // namespace cudasan
