// Sorts a log's lines into reports, of which several may be under way at once.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Untangler.h"

#include "Heading.h"
#include "Prefixes.h"
#include "report/Text.h"

#include <cctype>

namespace cudasan {
namespace {

using Role = LogLine::Role;

std::string tagOfLine(const LogLine &Line) {
  return tagOf(Line.Is == Role::Unknown ? Line.Body : Line.Prefix);
}

bool hasKind(const ReportLines &Report, std::string_view Kind) {
  std::string_view Statement = Report.Lines.front().statement();
  return takeUntil(Statement, ' ') == Kind;
}

/// Whether the summary's place is in one of the report's first frames.
bool hasPlace(const ReportLines &Report, std::string_view Place) {
  constexpr size_t MostLinesSearched = 256;
  const auto First = Report.Lines.begin();
  return std::any_of(
      First, First + std::min(Report.Lines.size(), MostLinesSearched),
      [&](const LogLine &Line) {
        return Line.Is == Role::Frame && endsWith(Line.Body, Place);
      });
}

/// Hashes a line so that "step 9" and "step 10" are alike.
size_t hashOfWords(std::string_view Line) {
  std::string Words;
  std::copy_if(Line.begin(), Line.end(), std::back_inserter(Words),
               [](unsigned char C) { return !std::isdigit(C) && C != ' '; });
  return std::hash<std::string>()(Words);
}

/// Removes the unknown lines that have another tag than the known ones, or
/// that the program also prints elsewhere. Strips the prefix from the rest.
void removeOtherOutput(std::vector<LogLine> &Lines,
                       const std::unordered_set<size_t> &PrintedElsewhere) {
  // The shortest prefix is the likeliest to hold none of the program's output.
  std::string_view Model = Lines.front().Prefix;
  std::string Tag = tagOf(Model);
  for (const LogLine &Line : Lines) {
    if (Line.Is == Role::Unknown)
      continue;
    Tag.resize(commonLength(Tag, tagOf(Line.Prefix)));
    if (Line.Prefix.size() < Model.size())
      Model = Line.Prefix;
  }
  std::vector<LogLine> Kept;
  for (LogLine Line : Lines) {
    if (Line.Is == Role::Unknown) {
      if (!startsWith(tagOf(Line.Body), Tag))
        continue;
      if (const Heading H(Line.Body); H.Is == Heading::Certainty::Known)
        Line.Body = H.Text;
      else if (PrintedElsewhere.count(hashOfWords(Line.Body)))
        continue;
      else
        Line.Body = afterPrefixLike(Model, Line.Body).value_or(Line.Body);
    }
    if (!Line.Body.empty())
      Kept.push_back(Line);
  }
  Lines = std::move(Kept);
}

} // namespace

bool Untangler::OpenReport::canContinueWith(const LogLine &Line) const {
  if (Line.Is == Role::Frame)
    return Line.Id >= NextDepth || (HasHeading && !Line.Id);
  if (Line.Is == Role::Fold && (!NextDepth || Lines.back().Is == Role::Source))
    return false;
  if (Line.Is == Role::Source && Lines.back().Is == Role::Source)
    return false;
  return Line.Body != Lines.back().Body;
}

void Untangler::OpenReport::append(const LogLine &Line) {
  if (Line.Is == Role::Frame) {
    NextDepth = Line.Id + 1;
    HasHeading = false;
  } else if (Line.Is == Role::Unknown && endsWith(Line.Body, ":")) {
    HasHeading = true;
  }
  Lines.push_back(Line);
}

/// The open reports with the nearest tag, the latest first.
std::vector<Untangler::OpenReports::iterator>
Untangler::candidatesFor(const LogLine &Line) {
  // In sorted order the nearest tags are neighbours. Looking no further keeps
  // the time per line bounded when thousands of reports are open.
  constexpr int Reach = 8;
  std::vector<OpenReports::iterator> Found;
  if (Open.empty())
    return Found;
  const std::string Tag = tagOfLine(Line);
  size_t Best = 0;
  const auto Consider = [&](OpenReports::iterator Report) {
    const size_t Length = commonLength(Tag, Report->first.first);
    if (Length > Best)
      Found.clear();
    Best = std::max(Best, Length);
    if (Length == Best && !std::count(Found.begin(), Found.end(), Report))
      Found.push_back(Report);
  };
  auto Before = Open.lower_bound({Tag, INT64_MIN}), After = Before;
  for (int I = 0; I < Reach; ++I) {
    if (After != Open.end())
      Consider(After++);
    if (Before != Open.begin())
      Consider(--Before);
  }
  if (Latest)
    Consider(*Latest);
  std::sort(Found.begin(), Found.end(),
            [](auto A, auto B) { return A->first.second < B->first.second; });
  return Found;
}

void Untangler::erase(OpenReports::iterator Report) {
  if (Latest == Report)
    Latest.reset();
  Open.erase(Report);
}

void Untangler::open(const LogLine &Headline) {
  const std::string Tag = tagOfLine(Headline);
  // A process writes one report at a time, so its previous one was cut short,
  // unless a rival has been given its summary.
  for (const auto Report : candidatesFor(Headline))
    if (const LogLine &Old = Report->second.Lines.front();
        Old.Id == Headline.Id && Report->first.first == Tag &&
        Report->second.ClosedRivals.empty()) {
      Result.LoneHeadlines.push_back(Old);
      erase(Report);
    }
  Latest =
      Open.try_emplace({Tag, -static_cast<int64_t>(Headline.Number)}).first;
  (*Latest)->second.append(Headline);
  SureOutside = Outside.size();
}

void Untangler::close(const LogLine &Last) {
  const Summary Told(Last);
  std::vector<OpenReports::iterator> Reports = candidatesFor(Last);
  auto Chosen = std::find_if(Reports.begin(), Reports.end(), [&](auto Report) {
    return hasKind(Report->second, Told.Kind) &&
           hasPlace(Report->second, Told.Place);
  });
  if (Chosen == Reports.end())
    Chosen = std::find_if(Reports.begin(), Reports.end(), [&](auto Report) {
      return hasKind(Report->second, Told.Kind);
    });
  if (Chosen == Reports.end()) {
    Result.LoneSummaries.push_back(Last);
    Outside.resize(SureOutside);
    return;
  }
  // A rival that never ends was a killed process's, and has taken no lines.
  OpenReport &Closed = (*Chosen)->second;
  Closed.MayBeMixedUp = !Closed.ClosedRivals.empty();
  for (const size_t Rival : Closed.ClosedRivals)
    Result.Reports[Rival].MayBeMixedUp = true;
  for (const auto Rival : Reports)
    Rival->second.ClosedRivals.push_back(Result.Reports.size());
  Closed.append(Last);
  Result.Reports.push_back(std::move(Closed));
  erase(*Chosen);
}

void Untangler::add(const LogLine &Line) {
  if (Line.Is == Role::Headline)
    return open(Line);
  if (Line.Is == Role::Summary)
    return close(Line);

  const std::vector<OpenReports::iterator> Reports = candidatesFor(Line);
  if (Reports.empty() && Line.Is == Role::Unknown)
    Outside.push_back(Line.Body);
  for (const auto Report : Reports)
    if (Report->second.canContinueWith(Line))
      return Report->second.append(Line);
}

UntangledLog Untangler::finish() && {
  for (const auto &[Key, Report] : Open)
    Result.LoneHeadlines.push_back(Report.Lines.front());
  std::unordered_set<size_t> PrintedElsewhere;
  if (!Result.Reports.empty())
    for (const std::string_view Line : Outside)
      PrintedElsewhere.insert(hashOfWords(Line));
  for (ReportLines &Report : Result.Reports)
    removeOtherOutput(Report.Lines, PrintedElsewhere);
  return std::move(Result);
}

} // namespace cudasan
