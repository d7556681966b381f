// Understands what launchers and CI services put before each line.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Prefixes.h"

#include "report/Text.h"

#include <cctype>

namespace cudasan {
namespace {

constexpr std::string_view Digits = "0123456789", Padding = " \t";

bool isDigit(unsigned char C) { return std::isdigit(C); }
bool isLetter(unsigned char C) { return std::isalpha(C); }

size_t lengthOfRun(std::string_view Text, std::string_view Of) {
  return std::min(Text.find_first_not_of(Of), Text.size());
}

/// The length of the digit groups that start \p Text, with their separators.
size_t lengthOfNumbers(std::string_view Text) {
  constexpr std::string_view Separators = ":.,-/T";
  size_t End = lengthOfRun(Text, Digits);
  while (End && End + 1 < Text.size() && isDigit(Text[End + 1]) &&
         Separators.find(Text[End]) != std::string_view::npos)
    End += 1 + lengthOfRun(Text.substr(End + 1), Digits);
  return End;
}

/// Whether \p Numbers, which \p Rest follows, are a date, a time or a duration.
/// "3", Open MPI's "1,3" and the address "10.0.0.3" name a process instead.
bool isTime(std::string_view Numbers, std::string_view Rest) {
  constexpr size_t EpochDigits = 10;
  const auto Count = [&](char C) {
    return std::count(Numbers.begin(), Numbers.end(), C);
  };
  if (Count('.') > 2)
    return false;
  return Count(':') || Count('.') || Count('-') > 1 || Count('/') > 1 ||
         lengthOfRun(Numbers, Digits) >= EpochDigits ||
         startsWith(Rest, "ms") || startsWith(Rest, "us") ||
         startsWith(Rest, "s");
}

/// The length of the numbers, the word or the one other character at the start.
size_t lengthOfToken(std::string_view Text) {
  if (isDigit(Text.front()))
    return lengthOfNumbers(Text);
  return std::max<size_t>(
      std::find_if_not(Text.begin(), Text.end(), isLetter) - Text.begin(), 1);
}

} // namespace

std::string tagOf(std::string_view Text) {
  // No launcher's tag is longer, and a progress bar may run to megabytes.
  constexpr size_t Longest = 256;
  Text = Text.substr(0, Longest);
  std::string Tag;
  // The digits of "node1:7" or "gpu-1.2" belong to the name.
  bool IsInName = false;
  while (!Text.empty()) {
    const std::string_view Token = Text.substr(0, lengthOfToken(Text));
    Text.remove_prefix(Token.size());
    const char First = Token.front();
    if (Padding.find(First) != std::string_view::npos) {
      // One space stays after a number, to tell "1 0x7f" from "10 ".
      if (!Tag.empty() && isDigit(Tag.back()))
        Tag += ' ';
    } else if (!isDigit(First) || IsInName || !isTime(Token, Text)) {
      Tag += Token;
    }
    IsInName = isLetter(First) || (IsInName && (First == '-' || First == '_'));
  }
  return Tag;
}

std::string_view fromLastMpiTag(std::string_view Line) {
  // As in "[1,3]<stderr>:" and "[1,3]<stdout>:".
  const size_t End = Line.rfind("]<std");
  if (End == std::string_view::npos)
    return Line;
  const size_t Start = Line.find_last_not_of("0123456789,", End - 1);
  return Start < End && Line[Start] == '[' ? Line.substr(Start) : Line;
}

size_t commonLength(std::string_view A, std::string_view B) {
  return std::mismatch(A.begin(), A.end(), B.begin(), B.end()).first -
         A.begin();
}

std::optional<std::string_view> afterPrefixLike(std::string_view Model,
                                                std::string_view Line) {
  while (lengthOfRun(Model, Padding) < Model.size()) {
    Model.remove_prefix(lengthOfRun(Model, Padding));
    Line.remove_prefix(lengthOfRun(Line, Padding));
    if (Line.empty())
      return std::nullopt;
    const char Wanted = Model.front(), Found = Line.front();
    if (Wanted != Found && !(isDigit(Wanted) && isDigit(Found)) &&
        !(isLetter(Wanted) && isLetter(Found)))
      return std::nullopt;
    Model.remove_prefix(lengthOfToken(Model));
    Line.remove_prefix(lengthOfToken(Line));
  }
  // Any further spaces are the report's own indentation.
  return Line.substr(std::min(Model.size(), lengthOfRun(Line, Padding)));
}

} // namespace cudasan
