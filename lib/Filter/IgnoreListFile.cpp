// Reads one ignore list, and refuses what would silently have no effect.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IgnoreListFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cassert>

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringRef OurSections[] = {AllCheckers, "cuda-memory", "cuda-race",
                                     "cuda-init", "cuda-sync"};
constexpr StringRef OurPrefixes[] = {"fun", "src", "mainfile"};

// A list may be shared with host sanitizers. These are what Clang takes from
// it: `init` is AddressSanitizer's, and the other categories are DataFlow's.
constexpr StringRef HostSections[] = {
#define SANITIZER(Name, Id) Name,
#define SANITIZER_GROUP(Name, Id, Members) Name,
#include "clang/Basic/Sanitizers.def"
};
constexpr StringRef HostPrefixes[] = {"global", "type"};
constexpr StringRef HostCategories[] = {"init",    "uninstrumented",
                                        "discard", "functional",
                                        "custom",  "force_zero_labels"};

/// `prefix:pattern=category`, without the spaces around its parts.
struct ListEntry {
  explicit ListEntry(StringRef Line)
      : Prefix(Line.split(':').first.rtrim()),
        Pattern(Line.split(':').second.split('=').first.trim()) {
    if (const StringRef Rest = Line.split(':').second; Rest.contains('='))
      Category = Rest.split('=').second.ltrim();
  }

  StringRef Prefix, Pattern;
  std::optional<StringRef> Category;
};

std::string tidyLine(StringRef Line) {
  // The first line may be `#!special-case-list-v1`, which selects a syntax.
  Line = Line.trim();
  if (Line.starts_with("#"))
    return Line.str();
  Line = Line.take_front(std::min(Line.find(" #"), Line.find("\t#"))).rtrim();
  if (Line.starts_with("[") && Line.ends_with("]"))
    return ("[" + Line.drop_front().drop_back().trim() + "]").str();
  const ListEntry Entry(Line);
  if (Entry.Pattern.empty())
    return Line.str();
  return (Entry.Prefix + ":" + Entry.Pattern + (Entry.Category ? "=" : "") +
          Entry.Category.value_or(""))
      .str();
}

/// SpecialCaseList takes a byte-order mark, a space beside `:` or `=`, or a
/// comment after an entry for part of the entry, which then matches nothing.
std::vector<std::string> tidyLines(StringRef Text) {
  std::string Plain = join(split(Text, "\uFEFF"), "");
  Plain = join(split(Plain, "\u00A0"), " ");
  std::vector<std::string> Lines;
  for (const StringRef Line : split(Plain, Text.contains('\n') ? "\n" : "\r"))
    Lines.push_back(tidyLine(Line));
  return Lines;
}

/// Who reads the entries of one section.
struct SectionReaders {
  bool Cudasan = true, Host = true;
};

/// Exposes the parsed sections, whose names are globs or regular expressions.
class ParsedList : public SpecialCaseList {
public:
  using SpecialCaseList::createInternal;

  /// Sections are numbered as they come. Number 0 precedes the first heading.
  SectionReaders readersOf(size_t Number) const {
    assert(Number < sections().size() && "a heading has no section");
    const auto Matches = [&](StringRef Name) {
      return sections()[Number].matchName(Name);
    };
    return {any_of(OurSections, Matches), any_of(HostSections, Matches)};
  }
};

StringRef nearestName(StringRef Typed, ArrayRef<StringRef> Names) {
  return *min_element(Names, [&](StringRef A, StringRef B) {
    return Typed.edit_distance_insensitive(A) <
           Typed.edit_distance_insensitive(B);
  });
}

Error checkHeading(StringRef Name, SectionReaders Readers) {
  // Clang's own manual writes [cfi-vcall|cfi-icall], which is for it to judge.
  const auto IsHostSection = [](StringRef Part) {
    return is_contained(HostSections, Part);
  };
  if (Readers.Cudasan || all_of(split(Name, '|'), IsHostSection) ||
      (Readers.Host && !Name.contains_insensitive("cuda")))
    return Error::success();
  if (Name.find_first_of("|, ") != StringRef::npos)
    return createStringError("the section matches no checker; write several "
                             "as [{cuda-memory,address}], with no spaces");
  return createStringError("the section matches no checker; did you mean [" +
                           nearestName(Name, OurSections) + "]?");
}

Error checkEntry(const ListEntry &Entry, SectionReaders Readers) {
  if (!Readers.Cudasan)
    return Error::success();
  if (is_contained(HostPrefixes, Entry.Prefix))
    return Readers.Host
               ? Error::success()
               : createStringError("only host sanitizers use '" + Entry.Prefix +
                                   ":'; the CUDA checkers use fun:, src: and "
                                   "mainfile:");
  if (!is_contained(OurPrefixes, Entry.Prefix))
    return createStringError("unknown prefix '" + Entry.Prefix +
                             ":'; the CUDA checkers use fun:, src: and "
                             "mainfile:");
  if (!Entry.Category || Entry.Category == "sanitize" ||
      (Readers.Host && is_contained(HostCategories, *Entry.Category)))
    return Error::success();
  return createStringError("unknown category '=" + *Entry.Category +
                           "'; the CUDA checkers use only =sanitize. To match "
                           "an = in a name, write ?");
}

Error checkLines(ArrayRef<std::string> Lines, const ParsedList &List) {
  size_t Section = 0;
  SectionReaders Readers;
  for (size_t I = 0; I < Lines.size(); ++I) {
    const StringRef Line = Lines[I];
    if (Line.empty() || Line.starts_with("#"))
      continue;
    const bool IsHeading = Line.starts_with("[");
    if (IsHeading)
      Readers = List.readersOf(++Section);
    if (Error E = IsHeading
                      ? checkHeading(Line.drop_front().drop_back(), Readers)
                      : checkEntry(ListEntry(Line), Readers))
      return createStringError("line " + Twine(I + 1) + ": '" + Line +
                               "': " + toString(std::move(E)));
  }
  return Error::success();
}

} // namespace

Expected<std::shared_ptr<SpecialCaseList>>
readIgnoreListFile(const std::string &Path) {
  const auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read ignore list '" + Path +
                             "': " + File.getError().message());
  const auto Invalid = [&](const Twine &Why) {
    return createStringError("invalid ignore list '" + Path + "': " + Why);
  };
  std::string Text = (*File)->getBuffer().str();
  if (const ArrayRef<char> Bytes((*File)->getBufferStart(), Text.size());
      hasUTF16ByteOrderMark(Bytes)) {
    Text.clear();
    if (!convertUTF16ToUTF8String(Bytes, Text))
      return Invalid("it is not valid UTF-16");
  }
  if (StringRef(Text).contains('\0'))
    return Invalid("it is not UTF-8 text");

  const std::vector<std::string> Lines = tidyLines(Text);
  auto List = std::make_shared<ParsedList>();
  if (std::string Why; !List->createInternal(
          MemoryBuffer::getMemBufferCopy(join(Lines, "\n")).get(), Why))
    return Invalid(Why);
  if (Error E = checkLines(Lines, *List))
    return Invalid(toString(std::move(E)));
  return List;
}

} // namespace cudasan
