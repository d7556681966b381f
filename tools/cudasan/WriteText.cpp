// Writes merged logs for people, and as a suppression file.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Merge.h"
#include "report/Text.h"

#include <fmt/format.h>

namespace cudasan {

std::string writeText(const Merged &All) {
  std::string Text;
  for (size_t I = 0; I < All.Bugs.size(); ++I)
    Text += fmt::format("Bug {} of {}, in {}:\n{}\n", I + 1, All.Bugs.size(),
                        All.Bugs[I].HitBy.describe(), All.Bugs[I].Example.Text);
  for (const Merged::Notice &N : All.Notices)
    Text +=
        fmt::format("{}, in {}:\n  {}\n\n", N.IsFailure ? "Failure" : "Warning",
                    N.From.describe(), N.Text);
  if (!All.Unmatched.empty()) {
    Text += "Suppressions that matched nothing:\n";
    for (const Suppression &S : All.Unmatched)
      Text += "  " + S.describe() + "\n";
    Text += "\n";
  }
  Text += fmt::format("{} in {}", counted(All.Bugs.size(), "bug"),
                      counted(All.Files, "log"));
  if (All.SuppressedReports)
    Text += "; " + counted(All.SuppressedReports, "report") + " suppressed";
  return Text + "\n";
}

std::string writeSuppressions(const Merged &All) {
  std::set<std::string> Entries;
  for (const Merged::Entry &E : All.Bugs)
    Entries.insert(suppressionFor(E.Example));
  std::string Text = std::string(Suppressions::VersionLine) + "\n";
  for (const std::string &Entry : Entries)
    Text += Entry + "\n";
  return Text;
}

} // namespace cudasan
