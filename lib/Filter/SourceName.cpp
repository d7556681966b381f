// The names by which a user may refer to a mangled function.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SourceName.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <cstdlib>
#include <memory>

using namespace llvm;

namespace cudasan {
namespace {

std::string takeString(char *Allocated) {
  const std::unique_ptr<char, decltype(&std::free)> Owner(Allocated, std::free);
  return Allocated ? Allocated : "";
}

/// Splits at each `::` that is outside brackets.
SmallVector<StringRef> splitScopes(StringRef Name) {
  SmallVector<StringRef> Scopes;
  size_t Start = 0;
  int Depth = 0;
  for (size_t I = 0; I < Name.size(); ++I) {
    if (Name[I] == '<' || Name[I] == '(') {
      ++Depth;
    } else if (Name[I] == '>' || Name[I] == ')') {
      --Depth;
    } else if (Depth == 0 && Name.substr(I).starts_with("::")) {
      Scopes.push_back(Name.slice(Start, I));
      Start = I + 2;
    }
  }
  Scopes.push_back(Name.substr(Start));
  // Source code cannot spell this scope.
  erase(Scopes, "(anonymous namespace)");
  return Scopes;
}

void addTails(ArrayRef<StringRef> Scopes, SmallVectorImpl<std::string> &Names) {
  for (; !Scopes.empty(); Scopes = Scopes.drop_front())
    if (std::string Name = join(Scopes, "::"); !is_contained(Names, Name))
      Names.push_back(std::move(Name));
}

} // namespace

StringRef withoutFileSuffix(StringRef MangledName) {
  const auto [Name, Hash] = MangledName.rsplit("__intern__");
  return !Hash.empty() && all_of(Hash, isHexDigit) ? Name : MangledName;
}

SmallVector<std::string> sourceNames(StringRef MangledName) {
  const std::string Symbol = withoutFileSuffix(MangledName).str();
  // A dot starts a suffix that the optimiser gave to a copy.
  const std::string Mangled = Symbol.substr(0, Symbol.find('.'));
  ItaniumPartialDemangler Demangler;
  if (!StringRef(Mangled).starts_with("_Z") ||
      Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return {Mangled};

  const std::string Full =
      takeString(Demangler.getFunctionName(nullptr, nullptr));
  const std::string Base =
      takeString(Demangler.getFunctionBaseName(nullptr, nullptr));
  SmallVector<std::string> Names = {Full};
  SmallVector<StringRef> Scopes = splitScopes(Full);
  addTails(Scopes, Names);

  for (StringRef &Scope : Scopes)
    Scope = Scope.split('<').first;
  // The `<` of an operator's name opens no template argument list.
  if (!Base.empty())
    Scopes.back() = Base;
  addTails(Scopes, Names);
  return Names;
}

} // namespace cudasan
