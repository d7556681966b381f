// Turns the reports of many processes into one entry for each bug.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Merge.h"

#include "report/Fold.h"
#include "report/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace cudasan {
namespace {

/// Names are left out, so that a template's instances are one bug. So is the
/// order of the sites: either of two threads may come second.
std::string identityOf(const Bug &B) {
  std::set<std::string> Sites;
  for (const Stack &Site : B.Sites) {
    std::string Places;
    for (const Frame &F : Site)
      Places += F.Line ? fmt::format("{}:{}:{}\n", pathOf(F), F.Line, F.Column)
                       : fmt::format("{} {}\n", F.Function, F.File);
    Sites.insert(Site.empty() ? B.Kernel : Places);
  }
  return fmt::format("{}\n{}", B.Kind, fmt::join(Sites, "\n"));
}

/// The user may give both the text and the JSON of one process.
void dropEchoes(Logs &Read) {
  std::map<uint64_t, std::string> Hosts;
  for (const LoggedProcess &P : Read.Started)
    Hosts[P.Pid] = P.Host;
  auto AddHost = [&](LoggedProcess &P) {
    if (P.Host.empty() && Hosts.count(P.Pid))
      P.Host = Hosts[P.Pid];
  };
  for (Message &M : Read.Messages)
    AddHost(M.From);

  auto Key = [](const Finding &F) {
    return std::tuple(F.From, F.Kind, location(culprit(F.Sites.front())));
  };
  std::set<decltype(Key({}))> InJson;
  for (Finding &F : Read.Findings) {
    AddHost(F.From);
    if (F.IsFromJson)
      InJson.insert(Key(F));
  }
  Read.Findings.erase(std::remove_if(Read.Findings.begin(), Read.Findings.end(),
                                     [&](const Finding &F) {
                                       return !F.IsFromJson &&
                                              InJson.count(Key(F));
                                     }),
                      Read.Findings.end());
}

/// What text shows of a bug's stacks, or nothing if it shows them whole.
std::optional<std::string> foldedIdentityOf(const Finding &F) {
  Bug Shown = {F.Kind, {}, foldName(F.Kernel)};
  bool LacksSome = false;
  for (const Stack &Site : F.Sites) {
    Stack &Frames = Shown.Sites.emplace_back(Site);
    if (F.IsFromJson) {
      const std::vector<ShownFrame> Folded = foldStack(Site);
      Frames.assign(Folded.begin(), Folded.end());
    }
    for (Frame &Kept : Frames) {
      Kept.Directory.clear();
      const bool IsRun = Kept.InLibrary && Kept.File.empty();
      LacksSome |= IsRun || Kept.Function.find("...") != std::string::npos;
    }
  }
  return LacksSome ? std::optional(identityOf(Shown)) : std::nullopt;
}

/// Gives a folded text report the whole stacks of a JSON record that would be
/// printed alike, so that the two are suppressed and merged as one bug.
void unfoldFromJson(std::vector<Finding> &Findings) {
  std::map<std::string, std::vector<Finding *>> InText;
  for (Finding &F : Findings)
    if (!F.IsFromJson)
      if (const auto Identity = foldedIdentityOf(F))
        InText[*Identity].push_back(&F);
  for (const Finding &Whole : Findings)
    if (Whole.IsFromJson && !InText.empty())
      if (const auto Alike =
              InText.extract(foldedIdentityOf(Whole).value_or("")))
        for (Finding *F : Alike.mapped())
          F->Sites = Whole.Sites;
}

void applySuppressions(const Suppressions &Extra, Logs &Read) {
  auto Hides = [&](const Bug &B) {
    const std::vector<const Suppression *> By = Extra.matching(B);
    for (const Suppression *S : By)
      Read.Matched.insert(S->Text);
    return !By.empty();
  };
  for (const Bug &B : Read.Hidden)
    Hides(B);

  std::vector<Finding> Shown;
  for (Finding &F : Read.Findings) {
    if (!Hides(F)) {
      Shown.push_back(std::move(F));
      continue;
    }
    Read.Hidden.push_back(F);
    if (!F.Stopped.empty())
      Read.Messages.push_back({F.From,
                               describeSuppressedStop(F, F.Stopped == "kernel"),
                               F.Stopped != "kernel"});
  }
  Read.Findings = std::move(Shown);
  Read.Entries.insert(Read.Entries.begin(), Extra.entries().begin(),
                      Extra.entries().end());
}

std::vector<Merged::Entry> mergeFindings(std::vector<Finding> &Findings) {
  std::map<std::string, Merged::Entry> ByIdentity;
  for (Finding &F : Findings) {
    Merged::Entry &E = ByIdentity[identityOf(F)];
    const bool IsFirst = E.HitBy.empty() || F.From < E.Example.From;
    E.HitBy.insert(F.From);
    if (IsFirst)
      E.Example = std::move(F);
  }
  std::multimap<size_t, Merged::Entry *, std::greater<>> BySpread;
  for (auto &[Identity, E] : ByIdentity)
    BySpread.emplace(E.HitBy.size(), &E);
  std::vector<Merged::Entry> Bugs;
  Bugs.reserve(BySpread.size());
  for (const auto &[Spread, E] : BySpread)
    Bugs.push_back(std::move(*E));
  return Bugs;
}

std::vector<Merged::Notice> mergeMessages(const std::vector<Message> &All) {
  std::vector<Merged::Notice> Notices;
  std::map<std::string_view, size_t> ByText;
  for (const Message &M : All) {
    const auto [Known, IsNew] = ByText.try_emplace(M.Text, Notices.size());
    if (IsNew)
      Notices.push_back({M.Text, false, {}});
    Notices[Known->second].IsFailure |= M.IsFailure;
    Notices[Known->second].From.insert(M.From);
  }
  return Notices;
}

std::string asRanges(const std::set<unsigned> &Numbers) {
  std::vector<std::string> Ranges;
  for (auto Next = Numbers.begin(); Next != Numbers.end();) {
    const unsigned First = *Next;
    unsigned Last = First;
    for (++Next; Next != Numbers.end() && *Next == Last + 1; ++Next)
      ++Last;
    Ranges.push_back(First == Last ? std::to_string(First)
                                   : fmt::format("{}-{}", First, Last));
  }
  return fmt::format("{}", fmt::join(Ranges, ","));
}

} // namespace

std::set<unsigned> Processes::ranks() const {
  std::set<unsigned> Ranks;
  for (const LoggedProcess &P : *this)
    if (P.Rank)
      Ranks.insert(*P.Rank);
  return Ranks;
}

std::set<std::string> Processes::hosts() const {
  std::set<std::string> Hosts;
  for (const LoggedProcess &P : *this)
    if (!P.Host.empty())
      Hosts.insert(P.Host);
  return Hosts;
}

std::string Processes::describe() const {
  constexpr size_t MostHostsNamed = 4;
  std::string Text = counted(size(), "process");
  if (const std::set<unsigned> Ranks = ranks(); !Ranks.empty())
    Text += fmt::format(", rank{} {}", Ranks.size() == 1 ? "" : "s",
                        asRanges(Ranks));
  const std::set<std::string> Hosts = hosts();
  if (Hosts.size() > MostHostsNamed)
    return Text + ", on " + counted(Hosts.size(), "host");
  return Hosts.empty() ? Text
                       : fmt::format("{}, on {}", Text, fmt::join(Hosts, " "));
}

bool Merged::hasFailed() const {
  return !Bugs.empty() ||
         std::any_of(Notices.begin(), Notices.end(),
                     [](const Notice &N) { return N.IsFailure; });
}

Merged merge(Logs Read, const Suppressions &Extra) {
  dropEchoes(Read);
  unfoldFromJson(Read.Findings);
  applySuppressions(Extra, Read);

  Merged All;
  All.Bugs = mergeFindings(Read.Findings);
  All.Notices = mergeMessages(Read.Messages);
  // Processes may name one file in different ways, so entries go by their text.
  for (const Suppression &S : Read.Entries)
    if (Read.Matched.insert(S.Text).second)
      All.Unmatched.push_back(S);
  All.Files = Read.Files;
  All.SuppressedReports = Read.Hidden.size();
  All.Gaps = std::move(Read.Unread);
  All.Gaps.insert(All.Gaps.end(), Read.Damaged.begin(), Read.Damaged.end());
  return All;
}

} // namespace cudasan
