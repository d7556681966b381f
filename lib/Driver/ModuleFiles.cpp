// Mends the module files that flang 22 writes for CUDA Fortran.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ModuleFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace llvm;

namespace cudasan {
namespace {

constexpr size_t SumDigits = 16;

/// FNV-1a, of all after the first line.
std::string checksumOf(StringRef Module) {
  uint64_t Hash = 0xCBF29CE484222325;
  for (const unsigned char Each : Module.split('\n').second)
    Hash = (Hash ^ Each) * 0x100000001B3;
  return utohexstr(Hash, /*LowerCase=*/true, SumDigits);
}

std::string withAttributesInDeclarations(StringRef Module) {
  std::string Result;
  bool IsInType = false;
  for (StringRef Line : split(Module.rtrim('\n'), '\n')) {
    if (Line.starts_with("type,") || Line.starts_with("type::") ||
        Line == "end type")
      IsInType = Line != "end type";
    if (IsInType && Line.consume_front("attributes("))
      Result.insert(Result.find("::", Result.rfind('\n', Result.size() - 2)),
                    "," + Line.split(')').first.str());
    else
      Result += Line.str() + '\n';
  }
  return Result;
}

/// Each file's first line ends in its checksum, which those that use it repeat.
void updateChecksums(std::map<std::string, std::string> &Modules) {
  for (bool HasChanged = true; std::exchange(HasChanged, false);)
    for (auto &[Name, Text] : Modules) {
      const std::string Old =
          StringRef(Text).split('\n').first.take_back(SumDigits).str();
      const std::string New = checksumOf(Text);
      HasChanged |= Old != New;
      for (auto &[OtherName, Other] : Modules)
        if (const size_t At = Other.find(Old); At != std::string::npos)
          Other.replace(At, SumDigits, New);
    }
}

} // namespace

Error deliverModuleFiles(StringRef From, StringRef To) {
  std::map<std::string, std::string> Modules;
  std::error_code Failure;
  for (sys::fs::directory_iterator File(From, Failure), End;
       !Failure && File != End; File.increment(Failure)) {
    const auto Text = MemoryBuffer::getFile(File->path());
    if (!Text)
      return createFileError(File->path(), Text.getError());
    Modules[(To + "/" + sys::path::filename(File->path())).str()] =
        withAttributesInDeclarations((*Text)->getBuffer());
  }
  if (Failure)
    return createFileError(From, Failure);
  updateChecksums(Modules);
  for (const auto &Module : Modules) {
    const auto Old = MemoryBuffer::getFile(Module.first);
    if (Old && (*Old)->getBuffer() == Module.second)
      continue;
    if (Error E = writeToOutput(Module.first, [&](raw_ostream &Out) {
          Out << Module.second;
          return Error::success();
        }))
      return E;
  }
  return Error::success();
}

} // namespace cudasan
