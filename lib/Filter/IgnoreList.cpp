// Which functions are left unchecked: -fsanitize-ignorelist.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Filter/IgnoreList.h"
#include "cudasan/Filter/SourceName.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

#include <algorithm>

using namespace llvm;

namespace cudasan {
namespace {

/// SpecialCaseList takes a byte-order mark or a space beside the colon for part
/// of an entry, which then silently matches nothing. Keeps the line numbers.
std::string tidy(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  std::string Result;
  for (StringRef Line : split(Text, Text.contains('\n') ? '\n' : '\r')) {
    Line = Line.trim();
    const auto [Prefix, Pattern] = Line.split(':');
    if (Line.starts_with("[") && Line.ends_with("]"))
      Result += ("[" + Line.drop_front().drop_back().trim() + "]").str();
    else if (!Pattern.empty())
      Result += (Prefix.rtrim() + ":" + Pattern.ltrim()).str();
    else
      Result += Line;
    Result += '\n';
  }
  return Result;
}

Expected<std::unique_ptr<SpecialCaseList>> loadFile(const std::string &Path) {
  const auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read ignore list '" + Path +
                             "': " + File.getError().message());
  std::string Text = (*File)->getBuffer().str();
  if (const ArrayRef<char> Bytes((*File)->getBufferStart(), Text.size());
      hasUTF16ByteOrderMark(Bytes)) {
    Text.clear();
    if (!convertUTF16ToUTF8String(Bytes, Text))
      return createStringError("ignore list '" + Path + "' is not valid text");
  }

  std::string Why;
  std::unique_ptr<SpecialCaseList> List = SpecialCaseList::create(
      MemoryBuffer::getMemBufferCopy(tidy(Text)).get(), Why);
  if (!List)
    return createStringError("invalid ignore list '" + Path + "': " + Why);
  return List;
}

} // namespace

Expected<IgnoreList> IgnoreList::load(ArrayRef<std::string> Paths) {
  IgnoreList Result;
  for (const std::string &Path : Paths)
    if (Error E = loadFile(Path).moveInto(Result.Files.emplace_back()))
      return E;
  return Result;
}

bool IgnoreList::covers(StringRef Prefix, ArrayRef<std::string> Names) const {
  // As in Clang, the last entry that matches decides, and one that ends in
  // `=sanitize` takes back those before it.
  for (const auto &File : reverse(Files)) {
    const auto LastLine = [&](StringRef Category) {
      unsigned Line = 0;
      for (const std::string &Name : Names)
        Line = std::max(
            Line, File->inSectionBlame(Checker, Prefix, Name, Category).second);
      return Line;
    };
    const unsigned Ignored = LastLine("");
    const unsigned Sanitized = LastLine("sanitize");
    if (Ignored != Sanitized)
      return Ignored > Sanitized;
  }
  return false;
}

bool IgnoreList::ignores(StringRef MangledName, StringRef SourceFile) const {
  if (Files.empty())
    return false;

  const StringRef Symbol = withoutFileSuffix(MangledName);
  SmallVector<std::string> Names = sourceNames(MangledName);
  Names.append({Symbol.str(), demangle(Symbol)});
  // A build system may name a file from any directory, so every tail of the
  // path counts.
  SmallVector<std::string> Paths;
  for (const StringRef Part : split(SourceFile, '/'))
    Paths.emplace_back(Part.begin(), SourceFile.end());
  return covers("fun", Names) || (!SourceFile.empty() && covers("src", Paths));
}

} // namespace cudasan
