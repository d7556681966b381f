// The forms of a function's name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Names.h"

#include "Text.h"
#include "cudasan/ABI/Bounded.h"
#include "cudasan/ABI/CPU.h"

#include <cctype>
#include <memory>

// <cxxabi.h> would also take the name `abi`.
extern "C" char *__cxa_demangle(const char *, char *, size_t *, int *);

namespace cudasan {
namespace {

constexpr std::string_view Operator = "operator";

/// Where the group that ends \p Text opens, or else its end. The brackets of
/// `operator()` are no group.
size_t lastGroup(std::string_view Text, char Open, char Close) {
  int Depth = 0;
  size_t At = Text.size();
  while (At && (Depth += (Text[At - 1] == Close) - (Text[At - 1] == Open)) > 0)
    --At;
  const bool IsGroup = At && Depth == 0 && At < Text.size() &&
                       !endsWith(Text.substr(0, At - 1), Operator);
  return IsGroup ? At - 1 : Text.size();
}

std::string_view withoutQualifiers(std::string_view Name) {
  Name = Name.substr(0, Name.find(" [clone "));
  for (const std::string_view Qualifier : {" &&", " &", " volatile", " const"})
    if (endsWith(Name, Qualifier))
      Name.remove_suffix(Qualifier.size());
  return Name;
}

bool startsOperator(std::string_view Text) {
  return startsWith(Text, Operator) && Text.size() > Operator.size() &&
         !std::isalnum(static_cast<unsigned char>(Text[Operator.size()])) &&
         Text[Operator.size()] != '_';
}

std::vector<std::string> splitIntoScopes(std::string_view Name) {
  std::vector<std::string> Scopes;
  size_t Start = 0;
  int Depth = 0;
  // An operator's symbol may hold spaces and unmatched brackets.
  for (size_t I = 0; I < Name.size() && !startsOperator(Name.substr(Start));
       ++I) {
    const char C = Name[I];
    Depth +=
        (C == '<' || C == '(' || C == '{') - (C == '>' || C == ')' || C == '}');
    if (Depth == 0 && startsWith(Name.substr(I), "::")) {
      // Source code cannot spell this scope.
      if (!startsWith(Name.substr(Start), "(anonymous namespace)"))
        Scopes.emplace_back(Name.substr(Start, I - Start));
      Start = ++I + 1;
    } else if (Depth == 0 && C == ' ' &&
               !startsWith(Name.substr(I), " const::")) {
      // So far this was the return type.
      Scopes.clear();
      Start = I + 1;
    }
  }
  Scopes.emplace_back(Name.substr(Start));
  return Scopes;
}

/// The length of the token that starts \p Text, if it looks like brackets but
/// is none, or else 0.
size_t lengthOfFalseBrackets(std::string_view Text) {
  // LLVM's demangler puts spaces round a comparison, as in `enable_if<N < 4>`.
  for (const std::string_view Token :
       {"(anonymous namespace)", "operator<=>", "operator<<", "operator>>",
        "operator<", "operator>", "->", " < ", " <= ", " >= ", " << "})
    if (startsWith(Text, Token))
      return Token.size();
  return 0;
}

/// Calls \p Closed with the positions of each pair of <> or (), inner pairs
/// first, and the number of pairs around it. Returns the positions of the
/// brackets that are left open.
template <class Visitor>
std::vector<size_t> forEachBracketPair(std::string_view Name, Visitor Closed) {
  std::vector<size_t> Open;
  for (size_t I = 0; I < Name.size(); ++I) {
    if (const size_t Length = lengthOfFalseBrackets(Name.substr(I))) {
      I += Length - 1;
      continue;
    }
    const char C = Name[I];
    // GCC's demangler writes a comparison as `(1)<(2)`.
    const bool IsComparison = endsWith(Name.substr(0, I), ")") &&
                              !endsWith(Name.substr(0, I), "operator()");
    if ((C == '<' && !IsComparison) || C == '(')
      Open.push_back(I);
    // A `<` that is still open at a `)` was a comparison.
    while (C == ')' && !Open.empty() && Name[Open.back()] == '<')
      Open.pop_back();
    if (!Open.empty() && C == (Name[Open.back()] == '<' ? '>' : ')')) {
      Closed(Open.back(), I, Open.size() - 1);
      Open.pop_back();
    }
  }
  return Open;
}

/// flang puts a capital before each scope and name, which are in lower case:
/// `_QMsolverFstepPinner` is `solver::step::inner`.
std::string demangleFortran(const std::string &Symbol) {
  if (Symbol == "_QQmain")
    return "MAIN";
  std::string Name;
  for (size_t At = 2; At < Symbol.size(); ++At)
    if (Symbol[At] < 'A' || Symbol[At] > 'Z')
      Name += Symbol[At];
    else if (!Name.empty() && Name.back() != ':')
      Name += "::";
  return Name;
}

} // namespace

std::string demangle(const std::string &Symbol) {
  // Copies of device functions have further suffixes before that one.
  std::string Name = Symbol.find(abi::cpu::SymbolSuffix) != std::string::npos
                         ? Symbol.substr(0, Symbol.find('.'))
                         : Symbol;
  Name.resize(abi::withoutEntrySuffix(Name).size());
  if (startsWith(Name, "_QM") || startsWith(Name, "_QF") || Name == "_QQmain")
    return demangleFortran(Name);
  if (!startsWith(Name, "_Z"))
    return Name;
  // Separate compilation adds a suffix to the names of static kernels.
  const std::string Mangled = Name.substr(0, Name.find("__intern__"));
  const std::unique_ptr<char, void (*)(void *)> Readable(
      __cxa_demangle(Mangled.c_str(), nullptr, nullptr, nullptr), free);
  return Readable ? Readable.get() : Name;
}

std::string withBracketsClosed(std::string_view Demangled) {
  std::string Name(Demangled);
  if (!endsWith(Name, "..."))
    return Name;
  const std::vector<size_t> Open =
      forEachBracketPair(Demangled, [](size_t, size_t, size_t) {});
  for (auto At = Open.rbegin(); At != Open.rend(); ++At)
    Name += Demangled[*At] == '<' ? '>' : ')';
  return Name;
}

std::string withBracketsEmptied(std::string_view Demangled,
                                BracketDepths Kept) {
  constexpr size_t ShortContents = 8;
  std::vector<std::pair<size_t, size_t>> Emptied;
  forEachBracketPair(Demangled, [&](size_t Open, size_t Close, size_t Depth) {
    if (Depth < (Demangled[Open] == '<' ? Kept.Angle : Kept.Round) ||
        Close - Open - 1 <= ShortContents)
      return;
    while (!Emptied.empty() && Emptied.back().first > Open)
      Emptied.pop_back();
    Emptied.emplace_back(Open, Close);
  });
  std::string Name;
  size_t From = 0;
  for (const auto &[Open, Close] : Emptied) {
    Name.append(Demangled, From, Open + 1 - From) += "...";
    From = Close;
  }
  return Name.append(Demangled, From);
}

FunctionName::FunctionName(std::string_view Demangled) {
  const std::string_view Name = withoutQualifiers(Demangled);
  const size_t List = lastGroup(Name, '(', ')');
  Parameters = Name.substr(List);
  Scopes = splitIntoScopes(Name.substr(0, List));
  for (const std::string &Scope : Scopes) {
    const std::string Bare = Scope.substr(0, lastGroup(Scope, '<', '>'));
    BareScopes.emplace_back(trimmed(Bare.substr(0, Bare.find("[abi:"))));
  }
}

std::string FunctionName::bare() const {
  std::string Name;
  for (const std::string &Scope : BareScopes)
    Name += (Name.empty() ? "" : "::") + Scope;
  return Name;
}

} // namespace cudasan
