// Turns the reports and warnings in a program's output into values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ReadText.h"

#include "Heading.h"
#include "Prefixes.h"
#include "report/Fold.h"
#include "report/Text.h"

#include <fmt/format.h>

namespace cudasan {
namespace {

using Role = LogLine::Role;

bool contains(std::string_view Text, std::string_view Part) {
  return Text.find(Part) != std::string_view::npos;
}

/// From "2 on host node17".
void readOrigin(std::string_view Text, Origin &Into) {
  if (const std::optional<uint64_t> Rank = takeNumber(Text))
    Into = {std::string(Text.substr(Text.rfind(' ') + 1)), *Rank};
}

std::optional<Message> readMessage(const LogLine &Line) {
  constexpr std::string_view Rank = " (rank ";
  Message M;
  M.IsFailure = contains(Line.Body, "==FATAL: ");
  if (!M.IsFailure && !contains(Line.Body, "==WARNING: "))
    return std::nullopt;
  M.From.Pid = Line.Id;
  std::string_view Text = Line.statement();
  if (const size_t Open = Text.rfind(Rank);
      Open != std::string_view::npos && endsWith(Text, ")")) {
    Text.remove_suffix(1);
    readOrigin(Text.substr(Open + Rank.size()), M.From);
    Text = Text.substr(0, Open);
  }
  M.Text = Text;
  return M;
}

/// The summary tells which frame is the user's. If no frame has its place, that
/// place stands in for the stack, and the result is false.
bool findCulprit(const Summary &Told, Stack &Frames) {
  for (Frame &F : Frames) {
    if (location(F) == Told.Place)
      return true;
    F.InLibrary = true;
  }
  if (Frames.empty() && Told.Place == location({}))
    return true;
  Frames = {Told.frame()};
  return false;
}

class ReportParser {
public:
  /// The last of \p Lines is the summary.
  Finding parse(const std::vector<LogLine> &Lines) && {
    F.From.Pid = Lines.front().Id;
    F.Sites.emplace_back();
    for (const LogLine &Line : Lines)
      if (Line.Is == Role::Frame)
        addFrame(Line);
      else if (Line.Is == Role::Fold)
        addFold(Line);
      else if (Line.Is == Role::Unknown)
        addSentence(Line.Body);
      else
        print(Line.Body);

    const Summary Told(Lines.back());
    F.Kind = Told.Kind;
    // Only device frames have a column.
    if (IsOfKernel || Told.frame().Column)
      F.Kernel = Told.Name;
    return std::move(F);
  }

private:
  void print(std::string_view Line) { F.Text.append(Line) += '\n'; }

  void addSentence(std::string_view Line) {
    constexpr std::string_view ReportedBy = "reported by rank ";
    if (const size_t At = Line.find(ReportedBy); At != std::string_view::npos)
      readOrigin(Line.substr(At + ReportedBy.size()), F.From);
    const Heading Candidate(Line);
    IsOfKernel |= Candidate.isOfLaunch() || contains(Line, "by thread (") ||
                  (contains(Line, "for kernel ") && endsWith(Line, ")>>>"));
    print(Candidate.Text);
    if (Candidate.Is >= Next.Is) {
      Next = Candidate;
      EndOfHeading = F.Text.size();
    }
  }

  void addFrame(const LogLine &Line) {
    // Any lines after the heading or the previous frame were the program's.
    // The first stack has no heading, but it may be empty.
    if (!Frames && Next.Is != Heading::Certainty::Known) {
      Frames = &F.Sites.front();
    } else if (Frames && Line.Id) {
      F.Text.resize(EndOfFrame);
    } else if (Next.Is != Heading::Certainty::None) {
      F.Text.resize(EndOfHeading);
      Frames = &startStack();
    }
    Frames->push_back(parseFrame(Line.Body));
    print(fmt::format("    {}", trimmed(Line.Body)));
    EndOfFrame = F.Text.size();
    Next = {};
  }

  void addFold(const LogLine &Line) {
    // A fold follows a frame. If a heading does, that frame's line was lost.
    if (!Frames || Next.Is == Heading::Certainty::Known)
      return;
    const FoldedRun Fold(Line.Body);
    Frames->insert(Fold.IsCalled ? Frames->begin() : Frames->end(), Fold.Run);
    F.Text.resize(EndOfFrame);
    print(fmt::format("{}{}", FoldIndent, trimmed(Line.Body)));
    EndOfFrame = F.Text.size();
    Next = {};
  }

  Stack &startStack() {
    if (Next.isOfOtherThread())
      return F.Sites.emplace_back();
    F.History.push_back({std::string(Next.label()), {}});
    return F.History.back().Frames;
  }

  Finding F;
  bool IsOfKernel = false;
  Stack *Frames = nullptr;
  /// The line that would introduce the next stack.
  Heading Next;
  /// Offsets in F.Text.
  size_t EndOfHeading = 0, EndOfFrame = 0;
};

constexpr const char *Incomplete = "skipped an incomplete report";

/// Why the report's stacks cannot be trusted, or null.
const char *doubtAbout(const ReportLines &Report, bool HasCulprit) {
  if (Report.Lines.size() == 1)
    return "only the summary of this report is in the log";
  if (Report.MayBeMixedUp)
    return "this report is interleaved with another and no tag tells their "
           "lines apart, so stacks may be mixed up";
  return HasCulprit ? nullptr
                    : "this report's stack is damaged, so its place is taken "
                      "from its summary";
}

} // namespace

void TextReader::read(std::string_view Text, size_t Number) {
  const LogLine Line = Classifier.classify(fromLastMpiTag(Text), Number);
  if (Line.Is != Role::Message)
    Reports.add(Line);
  else if (std::optional<Message> M = readMessage(Line))
    Into.Messages.push_back(std::move(*M));
}

void TextReader::finish() && {
  const UntangledLog Log = std::move(Reports).finish();
  std::map<size_t, const char *> Problems;
  for (const LogLine &Headline : Log.LoneHeadlines)
    Problems[Headline.Number] = Incomplete;

  // Doubtful stacks would make one bug look like several. So such a report
  // takes those of the best one of its kind and place.
  std::map<Summary, size_t> BestBySummary;
  std::vector<std::pair<Summary, size_t>> Doubtful;
  const auto Add = [&](const ReportLines &Report) {
    const Summary Told(Report.Lines.back());
    const size_t Number = Report.Lines.front().Number;
    if (Told.Name.empty() && !endsWith(Told.Place, " in")) {
      Problems[Number] = Incomplete;
      return;
    }
    const std::pair Entry(Told, Into.Findings.size());
    Finding &F = Into.Findings.emplace_back(ReportParser().parse(Report.Lines));
    F.Logged = {Name, Number};
    if (const char *Doubt =
            doubtAbout(Report, findCulprit(Told, F.Sites.front()))) {
      Problems[Number] = Doubt;
      Doubtful.push_back(Entry);
    } else {
      BestBySummary.insert(Entry);
    }
  };

  for (const ReportLines &Report : Log.Reports)
    Add(Report);
  BestBySummary.insert(Doubtful.begin(), Doubtful.end());
  for (const auto &[Told, Index] : Doubtful)
    Into.Findings[Index].Sites = Into.Findings[BestBySummary.at(Told)].Sites;
  // Test runners repeat a failure's last line in their own summary.
  for (const LogLine &Last : Log.LoneSummaries)
    if (BestBySummary.emplace(Summary(Last), Into.Findings.size()).second)
      Add({{Last}});

  for (const auto &[Number, Problem] : Problems)
    Into.Damaged.push_back(fmt::format("{}:{}: {}", Name, Number, Problem));
}

} // namespace cudasan
