// Describes where an instruction is in the source, inlined frames included.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SourceFrames.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Templates can run to pages, and a whole stack has to fit the fault record.
constexpr size_t LongestName = 1000;

SiteTable::Chain prependFunction(StringRef MangledName, SiteTable::Chain Rest,
                                 SiteTable &Sites) {
  std::string Name = demangle(sourceSymbolOf(MangledName));
  if (Name.size() > LongestName)
    Name.replace(LongestName, std::string::npos, "...");
  return Sites.prepend(abi::Field::Function, Name, Rest);
}

bool hasLibraryPath(const DIFile &File, const Options &Opts) {
  SmallString<256> Path(File.getFilename());
  sys::path::make_absolute(File.getDirectory(), Path);
  if (Path.str().contains("/lib/clang/") ||
      Path.str().contains("/include/c++/"))
    return true;
  // A toolkit's headers are often reached through links.
  SmallString<256> Toolkit, Real;
  return !sys::fs::real_path(sys::path::parent_path(Opts.Ptxas.Path) +
                                 "/../include",
                             Toolkit) &&
         !sys::fs::real_path(Path, Real) &&
         Real.starts_with((Toolkit + "/").str());
}

/// Adds a path that opens from the directory in which the compiler ran. Clang
/// splits an absolute path where it parts from that directory: compiled in
/// /app/build, /app/src/a.cu becomes src/a.cu in /app. Such a path is rejoined.
SiteTable::Chain prependPath(const DILocation &Location, SiteTable::Chain Rest,
                             SiteTable &Sites) {
  SmallString<256> File(Location.getFilename());
  StringRef Directory = Location.getDirectory();
  const DICompileUnit *Unit = Location.getScope()->getSubprogram()->getUnit();
  if (Unit && Directory != Unit->getDirectory() &&
      sys::path::is_absolute(Directory)) {
    sys::path::make_absolute(Directory, File);
    Directory = "";
  }
  return Sites.prepend(abi::Field::File, File,
                       Sites.prepend(abi::Field::Directory, Directory, Rest));
}

SiteTable::Chain prependFrame(const DILocation *Location,
                              SiteTable::Chain Chain, ModuleState &State) {
  SiteTable &Sites = State.Sites;
  if (isLibraryHeader(Location->getFile(), State))
    Chain = Sites.prepend(abi::Field::Library, "", Chain);
  Chain = Sites.prepend(
      abi::Field::Position,
      Twine(Location->getLine()) + ":" + Twine(Location->getColumn()), Chain);
  Chain = prependPath(*Location, Chain, Sites);

  // Line tables have no linkage names, and so no scopes or parameters.
  const DISubprogram *Subprogram = Location->getScope()->getSubprogram();
  const auto Source = State.FunctionBySubprogram.find(Subprogram);
  return prependFunction(Source != State.FunctionBySubprogram.end()
                             ? State.Functions[Source->second].MangledName
                             : Subprogram->getName(),
                         Chain, Sites);
}

SiteTable::Chain describeLocation(const DILocation *Location,
                                  ModuleState &State) {
  if (!Location)
    return 0;
  if (auto Known = State.FramesByLocation.find(Location);
      Known != State.FramesByLocation.end())
    return Known->second;
  const SiteTable::Chain Chain = prependFrame(
      Location, describeLocation(Location->getInlinedAt(), State), State);
  return State.FramesByLocation[Location] = Chain;
}

} // namespace

bool isLibraryHeader(const DIFile *File, ModuleState &State) {
  const auto [Known, IsNew] = State.IsLibraryFile.try_emplace(File);
  if (IsNew && File)
    Known->second = hasLibraryPath(*File, State.Opts);
  return Known->second;
}

SiteTable::Chain describeFrames(const Instruction &At, StringRef MangledName,
                                ModuleState &State) {
  if (const DILocation *Location = At.getDebugLoc())
    return describeLocation(Location, State);
  return prependFunction(MangledName, 0, State.Sites);
}

SiteTable::Chain describeOwnFrame(const Instruction &At, ModuleState &State) {
  const DILocation *Location = At.getDebugLoc();
  if (!Location)
    return prependFunction(At.getFunction()->getName(), 0, State.Sites);
  while (Location->getInlinedAt() &&
         isLibraryHeader(Location->getFile(), State))
    Location = Location->getInlinedAt();
  return prependFrame(Location, 0, State);
}

} // namespace cudasan
