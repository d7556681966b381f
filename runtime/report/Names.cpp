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

} // namespace

std::string demangle(const std::string &Symbol) {
  // Copies of device functions have further suffixes before that one.
  std::string Name = Symbol.find(abi::cpu::SymbolSuffix) != std::string::npos
                         ? Symbol.substr(0, Symbol.find('.'))
                         : Symbol;
  Name.resize(abi::withoutEntrySuffix(Name).size());
  if (!startsWith(Name, "_Z"))
    return Name;
  // Separate compilation adds a suffix to the names of static kernels.
  const std::string Mangled = Name.substr(0, Name.find("__intern__"));
  const std::unique_ptr<char, void (*)(void *)> Readable(
      __cxa_demangle(Mangled.c_str(), nullptr, nullptr, nullptr), free);
  return Readable ? Readable.get() : Name;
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
