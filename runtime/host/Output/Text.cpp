// Small things done to text.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Text.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <memory>
#include <numeric>

namespace cudasan {
namespace {

/// Levenshtein's, but a name that only has more or less at its ends is near.
size_t distance(std::string_view Typed, std::string_view Name) {
  if (Typed.size() > 2 && (Name.find(Typed) != std::string_view::npos ||
                           Typed.find(Name) != std::string_view::npos))
    return 1;
  std::vector<size_t> Row(Name.size() + 1);
  std::iota(Row.begin(), Row.end(), 0);
  for (const unsigned char Letter : Typed) {
    size_t Diagonal = Row[0]++;
    for (size_t I = 1; I < Row.size(); ++I) {
      const size_t Changed = Diagonal + (std::tolower(Letter) != Name[I - 1]);
      Diagonal = Row[I];
      Row[I] = std::min({Changed, Row[I] + 1, Row[I - 1] + 1});
    }
  }
  return Row.back();
}

} // namespace

std::string_view trimmed(std::string_view Text) {
  constexpr std::string_view Blanks = " \t\r\n\f\v";
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blanks) + 1);
}

std::string replaced(std::string_view Text, std::string_view Old,
                     std::string_view New) {
  std::string Result;
  for (size_t At = 0; (At = Text.find(Old)) != std::string_view::npos;
       Text.remove_prefix(At + Old.size()))
    Result.append(Text, 0, At).append(New);
  return Result.append(Text);
}

std::string counted(uint64_t Count, const char *Noun) {
  const char *Plural = endsWith(Noun, "s") ? "es" : "s";
  return std::to_string(Count) + " " + Noun + (Count == 1 ? "" : Plural);
}

std::string didYouMean(std::string_view Typed,
                       const std::vector<std::string_view> &Names) {
  const auto Nearest =
      std::min_element(Names.begin(), Names.end(), [&](auto A, auto B) {
        return distance(Typed, A) < distance(Typed, B);
      });
  return "did you mean '" + std::string(*Nearest) + "'?";
}

bool readFile(const std::string &Path, std::string &Into) {
  const std::unique_ptr<FILE, int (*)(FILE *)> File(fopen(Path.c_str(), "re"),
                                                    fclose);
  if (!File)
    return false;
  char Buffer[BUFSIZ];
  while (!feof(File.get()) && !ferror(File.get()))
    Into.append(Buffer, fread(Buffer, 1, sizeof Buffer, File.get()));
  return !ferror(File.get());
}

} // namespace cudasan
