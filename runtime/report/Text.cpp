// Small things done to text.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Text.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <locale>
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

/// \p Bytes start with a byte-order mark. A broken character becomes `?`.
std::string fromUtf16(std::string_view Bytes) {
  const size_t High = Bytes[0] == '\xFF';
  std::u16string Units;
  for (size_t I = 2; I + 1 < Bytes.size(); I += 2)
    Units += static_cast<char16_t>(static_cast<uint8_t>(Bytes[I + High]) << 8 |
                                   static_cast<uint8_t>(Bytes[I + 1 - High]));
  const auto &Codec =
      std::use_facet<std::codecvt<char16_t, char, std::mbstate_t>>(
          std::locale::classic());
  std::string Text(3 * Units.size(), '?');
  const char16_t *From = Units.data(), *const End = From + Units.size();
  char *To = Text.data();
  while (From != End) {
    std::mbstate_t State = {};
    Codec.out(State, From, End, From, To, Text.data() + Text.size(), To);
    if (From != End)
      ++From, ++To;
  }
  Text.resize(To - Text.data());
  return Text;
}

} // namespace

std::string decoded(std::string_view Bytes) {
  std::string Text =
      startsWith(Bytes, "\xFF\xFE") || startsWith(Bytes, "\xFE\xFF")
          ? replaced(fromUtf16(Bytes), "\uFEFF", "")
          : replaced(Bytes, "\uFEFF", "");
  Text = replaced(Text, "\u00A0", " ");
  if (trimmed(Text).find('\n') == std::string_view::npos)
    Text = replaced(replaced(Text, "\r\n", "\n"), "\r", "\n");
  return Text;
}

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
