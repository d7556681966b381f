// Describes where an instruction is in the source, inlined frames included.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SourceFrames.h"

#include "cudasan/ABI/Libraries.h"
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

std::string readableName(StringRef MangledName) {
  std::string Name = demangle(sourceSymbolOf(MangledName));
  if (Name.size() > LongestName)
    Name.replace(LongestName, std::string::npos, "...");
  return Name;
}

SmallString<256> absolutePathOf(const DIFile &File) {
  SmallString<256> Path(File.getFilename());
  sys::path::make_absolute(File.getDirectory(), Path);
  return Path;
}

bool hasLibraryPath(const DIFile &File, const Options &Opts) {
  const SmallString<256> Path = absolutePathOf(File);
  if (abi::isCompilerHeader(Path.str()))
    return true;
  // PTX may have been made with any toolkit, on any machine.
  if (Opts.LiftedFrom)
    return abi::hasAnyOf(Path.str(), {"-linux/include/", "/bin/../include/",
                                      "/include/cccl/", "/nvidia/cu"});
  // A toolkit's headers are often reached through links.
  SmallString<256> Toolkit, Real;
  return !sys::fs::real_path(sys::path::parent_path(Opts.Ptxas.Path) +
                                 "/../include",
                             Toolkit) &&
         !sys::fs::real_path(Path, Real) &&
         Real.starts_with((Toolkit + "/").str());
}

/// Whether reports fold the frame. That is so of more libraries than those of
/// isLibraryHeader(), in which some checks are left out.
bool isLibraryFrame(const DILocation &Location, ModuleState &State) {
  const DIFile *File = Location.getFile();
  const DICompileUnit *Unit = Location.getScope()->getSubprogram()->getUnit();
  return isLibraryHeader(File, State) ||
         (File && Unit &&
          abi::isLibrarySource(absolutePathOf(*File).c_str(),
                               Unit->getDirectory().str()));
}

/// Sets a path that opens from the directory in which the compiler ran. Clang
/// splits an absolute path where it parts from that directory: compiled in
/// /app/build, /app/src/a.cu becomes src/a.cu in /app. Such a path is rejoined.
void setPath(SourceFrame &Frame, const DILocation &Location) {
  SmallString<256> File(Location.getFilename());
  StringRef Directory = Location.getDirectory();
  const DICompileUnit *Unit = Location.getScope()->getSubprogram()->getUnit();
  if (Unit && Directory != Unit->getDirectory() &&
      sys::path::is_absolute(Directory)) {
    sys::path::make_absolute(Directory, File);
    Directory = "";
  }
  Frame.File = File.str();
  Frame.Directory = Directory;
}

SourceFrame frameAt(const DILocation &Location, ModuleState &State) {
  // Line tables have no linkage names, and so no scopes or parameters.
  const DISubprogram *Subprogram = Location.getScope()->getSubprogram();
  const auto Source = State.FunctionBySubprogram.find(Subprogram);
  SourceFrame Frame = {
      readableName(Source != State.FunctionBySubprogram.end()
                       ? State.Functions[Source->second].MangledName
                       : Subprogram->getName())};
  setPath(Frame, Location);
  Frame.Line = Location.getLine();
  Frame.Column = Location.getColumn();
  Frame.InLibrary = isLibraryFrame(Location, State);
  return Frame;
}

SiteTable::Chain prependFrame(const SourceFrame &Frame, SiteTable::Chain Chain,
                              SiteTable &Sites) {
  if (Frame.InLibrary)
    Chain = Sites.prepend(abi::Field::Library, "", Chain);
  Chain = Sites.prepend(abi::Field::Position,
                        Twine(Frame.Line) + ":" + Twine(Frame.Column), Chain);
  Chain = Sites.prepend(abi::Field::Directory, Frame.Directory, Chain);
  Chain = Sites.prepend(abi::Field::File, Frame.File, Chain);
  return Sites.prepend(abi::Field::Function, Frame.Function, Chain);
}

SiteTable::Chain describeLocation(const DILocation *Location,
                                  ModuleState &State) {
  if (!Location)
    return 0;
  if (auto Known = State.FramesByLocation.find(Location);
      Known != State.FramesByLocation.end())
    return Known->second;
  const SiteTable::Chain Chain = prependFrame(
      frameAt(*Location, State),
      describeLocation(Location->getInlinedAt(), State), State.Sites);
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
  return State.Sites.prepend(abi::Field::Function, readableName(MangledName));
}

SourceFrame ownFrameOf(const Instruction &At, ModuleState &State) {
  const DILocation *Location = At.getDebugLoc();
  if (!Location)
    return {readableName(At.getFunction()->getName())};
  while (Location->getInlinedAt() && isLibraryFrame(*Location, State))
    Location = Location->getInlinedAt();
  return frameAt(*Location, State);
}

} // namespace cudasan
