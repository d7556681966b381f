// Which functions are left unchecked: -fsanitize-ignorelist.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IgnoreList.h"
#include "IgnoreListFile.h"
#include "SourceName.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <algorithm>

using namespace llvm;

namespace cudasan {
namespace {

/// The ways in which an entry may name one function or file.
using Spellings = SmallVector<std::string, 16>;

Spellings spellingsOfFunction(StringRef MangledName) {
  const StringRef Symbol = withoutFileSuffix(MangledName);
  Spellings Names(sourceNames(MangledName));
  Names.append({Symbol.str(), demangle(Symbol)});
  // As in a kernel filter, `tile<int,4>` finds `tile<int, 4>`.
  for (const size_t I : seq(Names.size()))
    if (StringRef(Names[I]).contains(", "))
      Names.push_back(join(split(Names[I], ", "), ","));
  return Names;
}

/// Resolves `..`, or `*/build/*` would match /app/build/../src/a.cu.
std::string fullPath(IgnoreList::DebugFile File) {
  SmallString<256> Path(File.Name);
  sys::path::make_absolute(File.Directory, Path);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return std::string(Path);
}

/// A build system may name a file from any directory, so every tail counts.
void addSpellings(IgnoreList::DebugFile File, Spellings &Paths) {
  if (File.Name.empty())
    return;
  const std::string Full = fullPath(File);
  for (const StringRef Path : {File.Name, StringRef(Full)})
    for (const StringRef Part : split(Path, '/')) {
      const StringRef Tail(Part.begin(), Path.end() - Part.begin());
      Paths.append({Tail.str(), ("./" + Tail).str()});
    }
}

} // namespace

Expected<IgnoreList> IgnoreList::load(ArrayRef<std::string> Paths) {
  IgnoreList Result;
  for (const std::string &Path : Paths)
    if (Error E =
            readIgnoreListFile(Path).moveInto(Result.Files.emplace_back()))
      return E;
  return Result;
}

bool IgnoreList::ignores(const Definition &Function) const {
  if (Files.empty())
    return false;

  // If the working directory is gone, the main file's path stays relative.
  SmallString<256> Here;
  std::ignore = sys::fs::current_path(Here);
  Spellings Main, Own;
  addSpellings({Here, Function.MainFile}, Main);
  addSpellings(Function.UnitFile, Main);
  addSpellings(Function.File, Own);
  if (Own.empty() || fullPath(Function.File) == fullPath(Function.UnitFile))
    Own.append(Main);
  const std::pair<StringRef, Spellings> Queries[] = {
      {"fun", spellingsOfFunction(Function.MangledName)},
      {"src", std::move(Own)},
      {"mainfile", std::move(Main)}};

  // The last entry that matches decides, whatever its prefix or section.
  for (const auto &File : reverse(Files)) {
    const auto LastLine = [&](StringRef Category) {
      unsigned Line = 0;
      for (const StringRef Section : {Checker, StringRef(AllCheckers)})
        for (const auto &[Prefix, Names] : Queries)
          for (const std::string &Name : Names)
            Line = std::max(
                Line,
                File->inSectionBlame(Section, Prefix, Name, Category).second);
      return Line;
    };
    const unsigned Ignored = LastLine("");
    const unsigned Sanitized = LastLine("sanitize");
    if (Ignored != Sanitized)
      return Ignored > Sanitized;
  }
  return false;
}

} // namespace cudasan
