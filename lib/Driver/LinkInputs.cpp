// Finds the files and archive members that a linker will read.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LinkInputs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The file that the linker takes for -lName, or nothing.
std::string findLibrary(StringRef Name, const Words &Directories,
                        bool OnlyArchives, vfs::FileSystem &Files) {
  Words Names = {("lib" + Name + ".a").str()};
  if (Name.consume_front(":"))
    Names = {Name.str()};
  else if (!OnlyArchives)
    Names.insert(Names.begin(), ("lib" + Name + ".so").str());
  for (const std::string &Directory : Directories)
    for (const std::string &File : Names)
      if (Files.exists(Twine(Directory) + "/" + File))
        return (Twine(Directory) + "/" + File).str();
  return "";
}

/// Removes one member, with its 60-byte header, from the front of \p Archive,
/// and returns its contents. A damaged header ends the archive.
StringRef takeMember(StringRef &Archive) {
  constexpr size_t HeaderSize = 60, SizeOffset = 48, SizeDigits = 10;
  size_t Size = 0;
  if (Archive.substr(SizeOffset, SizeDigits).rtrim().getAsInteger(10, Size))
    Archive = "";
  const StringRef Member = Archive.substr(HeaderSize, Size);
  Archive = Archive.substr(HeaderSize + alignTo(Size, 2));
  return Member;
}

} // namespace

Words inputsOf(const Words &Args, vfs::FileSystem &Files) {
  Words Given, Directories, Inputs;
  for (size_t I = 0; I < Args.size(); ++I) {
    std::string Word = Args[I];
    // The first four name the output, which an earlier build may have left.
    if (is_contained({"-o", "-h", "-soname", "--soname", "-L", "-l"}, Word) &&
        I + 1 < Args.size())
      Word += Args[++I];
    if (StringRef(Word).starts_with("-L"))
      Directories.push_back(Word.substr(2));
    else
      Given.push_back(Word);
  }
  bool OnlyArchives = false;
  for (StringRef Word : Given) {
    if (is_contained({"-Bstatic", "-static", "-Bdynamic"}, Word))
      OnlyArchives = Word != "-Bdynamic";
    else if (Word.consume_front("-l"))
      Inputs.push_back(findLibrary(Word, Directories, OnlyArchives, Files));
    else if (!Word.starts_with("-"))
      Inputs.push_back(Word.str());
  }
  return Inputs;
}

std::vector<StringRef> membersOfArchive(StringRef Bytes) {
  std::vector<StringRef> Members;
  for (Bytes.consume_front("!<arch>\n"); !Bytes.empty();)
    Members.push_back(takeMember(Bytes));
  return Members;
}

Words membersOfThinArchive(StringRef Archive, StringRef Bytes) {
  // The paths are in the member named "//".
  Bytes = Bytes.substr(Bytes.find("//              "));
  Words Members;
  for (const StringRef Name : split(takeMember(Bytes), "/\n")) {
    SmallString<128> Path(
        sys::path::is_absolute(Name) ? "" : sys::path::parent_path(Archive));
    sys::path::append(Path, Name);
    Members.push_back(Path.str().str());
  }
  return Members;
}

} // namespace cudasan
