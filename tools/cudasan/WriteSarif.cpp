// Writes merged logs as SARIF 2.1.0.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Merge.h"
#include "report/Fold.h"
#include "report/Names.h"
#include "report/Text.h"

#include <cctype>
#include <filesystem>
#include <fmt/format.h>
#include <map>
#include <nlohmann/json.hpp>

namespace cudasan {
namespace {

using Sarif = nlohmann::json;

constexpr const char *SchemaName =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
    "sarif-schema-2.1.0.json";

/// In a message, braces mark placeholders and `[text](target)` is a link.
Sarif sarifMessage(std::string_view Plain) {
  std::string Text = replaced(replaced(Plain, "{", "{{"), "}", "}}");
  if (Text.find("](") != std::string::npos)
    Text = replaced(replaced(Text, "[", "\\["), "]", "\\]");
  return {{"text", Text}};
}

std::string percentEncoded(std::string_view Path) {
  std::string Text;
  for (const unsigned char C : Path)
    if (std::isalnum(C) || std::string_view("/-._~").find(C) != Path.npos)
      Text += static_cast<char>(C);
    else
      Text += fmt::format("%{:02X}", C);
  return Text;
}

/// The report's sentences. Its places go where viewers can follow them.
std::string sentencesOf(std::string_view Report) {
  constexpr std::string_view Tool = "CudaSanitizer: ";
  if (const size_t At = Report.find(Tool); At != std::string_view::npos)
    Report.remove_prefix(At + Tool.size());
  std::string Text;
  while (!Report.empty()) {
    const std::string_view Line = takeUntil(Report, '\n');
    const bool IsPlace =
        startsWith(Line, "    #") || startsWith(Line, FoldIndent) ||
        endsWith(Line, " at:") || Line.substr(0, 10).find(" | ") != Line.npos;
    if (!IsPlace && !startsWith(Line, "SUMMARY: "))
      Text.append(trimmed(Line)) += '\n';
  }
  return Text;
}

Sarif ruleFor(const std::string &Kind) {
  static const std::map<std::string, const char *> Meanings = {
#define CUDASAN_KIND(Enumerator, Name, Meaning) {Name, Meaning},
#include "report/Kinds.inc"
#undef CUDASAN_KIND
  };
  Sarif Rule = {{"id", Kind}};
  if (Meanings.count(Kind))
    Rule["shortDescription"] = sarifMessage(Meanings.at(Kind));
  return Rule;
}

/// The user's innermost frame with a source line, or else a library's.
std::optional<Frame> sourceFrameOf(Stack Frames) {
  Frames.erase(std::remove_if(Frames.begin(), Frames.end(),
                              [](const Frame &F) { return !F.Line; }),
               Frames.end());
  return Frames.empty() ? std::nullopt : std::optional(culprit(Frames));
}

/// Code scanning refuses a whole file for one result that has no physical
/// location. So code without line tables is placed at the nearest source line
/// that the report has, or else at the report's own line in the log.
Frame nearestPlace(const Finding &F) {
  std::vector<const Stack *> Stacks;
  Stacks.reserve(F.Sites.size() + F.History.size());
  for (const Stack &Site : F.Sites)
    Stacks.push_back(&Site);
  // The launch comes last in a report, and says more than the allocation.
  for (auto R = F.History.rbegin(); R != F.History.rend(); ++R)
    Stacks.push_back(&R->Frames);
  for (const Stack *Frames : Stacks)
    if (const std::optional<Frame> InSource = sourceFrameOf(*Frames))
      return *InSource;
  return {"",
          F.Logged.File == "-" ? "stdin"
                               : std::filesystem::absolute(F.Logged.File),
          "", static_cast<unsigned>(F.Logged.Line)};
}

class SarifWriter {
public:
  explicit SarifWriter(const std::string &SourceRoot)
      : Root((std::filesystem::path(SourceRoot) / "").lexically_normal()) {}

  Sarif run(const Merged &All) const {
    Sarif Run = {{"invocations", Sarif::array({invocation(All)})},
                 {"results", Sarif::array()}};
    Run["originalUriBaseIds"]["SRCROOT"]["uri"] =
        "file://" + percentEncoded(Root);
    std::set<std::string> Kinds;
    for (const Merged::Entry &E : All.Bugs) {
      Run["results"].push_back(result(E));
      Kinds.insert(E.Example.Kind);
    }
    Sarif &Driver = Run["tool"]["driver"];
    Driver = {{"name", "cudasan"}, {"version", CUDASAN_VERSION}};
    for (const std::string &Kind : Kinds)
      Driver["rules"].push_back(ruleFor(Kind));
    return Run;
  }

private:
  Sarif place(const Frame &F) const {
    Sarif Place = Sarif::object();
    if (!F.Function.empty())
      Place["logicalLocations"].push_back(
          {{"name",
            FunctionName(withBracketsClosed(F.Function)).BareScopes.back()},
           {"fullyQualifiedName", F.Function},
           {"kind", "function"}});
    std::string Path = pathOf(F);
    if (Path.empty())
      return Place;

    Sarif &Physical = Place["physicalLocation"];
    if (startsWith(Path, Root))
      Path.erase(0, Root.size());
    if (startsWith(Path, "/"))
      Physical["artifactLocation"]["uri"] = "file://" + percentEncoded(Path);
    else
      Physical["artifactLocation"] = {{"uri", percentEncoded(Path)},
                                      {"uriBaseId", "SRCROOT"}};
    if (F.Line)
      Physical["region"]["startLine"] = F.Line;
    if (F.Line && F.Column)
      Physical["region"]["startColumn"] = F.Column;
    return Place;
  }

  void addStack(const std::string &Label, const Stack &Frames,
                Sarif &Result) const {
    if (Frames.empty())
      return;
    Sarif Whole = {{"message", sarifMessage(Label)}};
    for (const Frame &F : Frames)
      Whole["frames"].push_back({{"location", place(F)}});
    // The schema allows no repeats.
    Sarif &Stacks = Result["stacks"];
    if (std::find(Stacks.begin(), Stacks.end(), Whole) == Stacks.end())
      Stacks.push_back(std::move(Whole));
  }

  void addRelated(const std::string &Label, const Stack &Frames,
                  Sarif &Result) const {
    if (Frames.empty())
      return;
    addStack(Label, Frames, Result);
    Sarif Place = place(sourceFrameOf(Frames).value_or(culprit(Frames)));
    if (!Place.contains("physicalLocation"))
      return;
    Place["id"] = Result["relatedLocations"].size();
    Place["message"] = sarifMessage(Label);
    Result["relatedLocations"].push_back(std::move(Place));
  }

  Sarif result(const Merged::Entry &E) const {
    const Finding &F = E.Example;
    Sarif Result = {{"ruleId", F.Kind},
                    {"level", "error"},
                    {"message", sarifMessage(sentencesOf(F.Text) + "found in " +
                                             E.HitBy.describe())},
                    {"locations", Sarif::array({place(nearestPlace(F))})},
                    {"occurrenceCount", E.HitBy.size()},
                    {"properties",
                     {{"ranks", E.HitBy.ranks()}, {"hosts", E.HitBy.hosts()}}}};
    if (!F.Kernel.empty())
      Result["properties"]["kernel"] = F.Kernel;
    addStack(F.Kind, F.Sites.front(), Result);
    for (size_t I = 1; I < F.Sites.size(); ++I)
      addRelated("another thread", F.Sites[I], Result);
    for (const Finding::Related &R : F.History)
      addRelated(R.Text, R.Frames, Result);
    return Result;
  }

  static Sarif invocation(const Merged &All) {
    Sarif Invocation = {{"executionSuccessful", All.Gaps.empty()}};
    auto Notify = [&](const char *List, const char *Level,
                      const std::string &Text) {
      Invocation[List].push_back(
          {{"level", Level}, {"message", sarifMessage(Text)}});
    };
    for (const std::string &Gap : All.Gaps)
      Notify("toolExecutionNotifications", "error", Gap);
    for (const Merged::Notice &N : All.Notices)
      Notify("toolExecutionNotifications", N.IsFailure ? "error" : "warning",
             fmt::format("{} ({})", N.Text, N.From.describe()));
    for (const Suppression &S : All.Unmatched)
      Notify("toolConfigurationNotifications", "note",
             S.describe() + " matched nothing");
    return Invocation;
  }

  /// Ends in a slash.
  const std::string Root;
};

} // namespace

std::string writeSarif(const Merged &All, const std::string &SourceRoot) {
  const Sarif Whole = {
      {"$schema", SchemaName},
      {"version", "2.1.0"},
      {"runs", Sarif::array({SarifWriter(SourceRoot).run(All)})}};
  return Whole.dump(2, ' ', false, Sarif::error_handler_t::replace) + "\n";
}

} // namespace cudasan
