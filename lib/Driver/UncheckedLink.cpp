// Refuses a link that would look checked, though nvcc built all its kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Inputs are told apart by the names of their symbols and sections. Searching
// the bytes for those serves objects, archives and bitcode alike, and keeps
// LLVM's object readers out of a program that starts once for each compile.

#include "UncheckedLink.h"

#include "LinkArgs.h"
#include "cudasan/ABI/Core.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan {
namespace {

std::string realPath(const std::string &Path, vfs::FileSystem &Files) {
  SmallString<128> Real;
  return Files.getRealPath(Path, Real) ? Path : Real.str().str();
}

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

/// May hold words that are no files.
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

/// Meson's static libraries are thin: they hold only their members' paths, in
/// a table that follows a 60-byte header named "//".
Words membersOfThinArchive(StringRef Archive, StringRef Bytes) {
  constexpr size_t HeaderSize = 60, SizeOffset = 48, SizeDigits = 10;
  const StringRef Table = Bytes.substr(Bytes.find("//              "));
  size_t Size = 0;
  if (Table.substr(SizeOffset, SizeDigits).rtrim().getAsInteger(10, Size))
    return {};
  Words Members;
  for (const StringRef Name : split(Table.substr(HeaderSize, Size), "/\n")) {
    SmallString<128> Path(
        sys::path::is_absolute(Name) ? "" : sys::path::parent_path(Archive));
    sys::path::append(Path, Name);
    Members.push_back(Path.str().str());
  }
  return Members;
}

class Survey {
public:
  Survey(const Toolkit &Cuda, vfs::FileSystem &Files)
      : ToolkitLibraries(realPath(Cuda.LibraryDir, Files) + "/"), Files(Files) {
  }

  void add(const std::string &Path) {
    // Nobody can build NVIDIA's own libraries again.
    if (HasChecked || libraryOf(Path) == "cudadevrt" ||
        StringRef(realPath(Path, Files)).starts_with(ToolkitLibraries))
      return;
    auto File = Files.getBufferForFile(Path, /*FileSize=*/-1,
                                       /*RequiresNullTerminator=*/false);
    if (!File)
      return;
    const StringRef Bytes = (*File)->getBuffer();
    if (Bytes.starts_with("!<thin>\n")) {
      if (!is_contained(ThinArchives, realPath(Path, Files))) {
        ThinArchives.push_back(realPath(Path, Files));
        for (const std::string &Member : membersOfThinArchive(Path, Bytes))
          add(Member);
      }
    } else if (isSharedLibrary(Bytes)) {
      SharedLibraries.push_back(std::move(*File));
    } else if (Bytes.contains(abi::HostRuntimeName)) {
      HasChecked = true;
    } else if (FirstOfNvcc.empty() && Bytes.contains("__nv_module_id") &&
               Bytes.contains("__cudaRegisterFunction")) {
      FirstOfNvcc = Path;
    }
  }

  /// An input with nvcc's kernels, unless there are checked kernels too.
  std::string culprit() const {
    // Shared libraries can be huge, so they are read only when it matters. The
    // runtime's symbol is hidden there, and may have been stripped.
    const auto HasCheckedKernels = [](const auto &Library) {
      return Library->getBuffer().contains(abi::KernelInfoPrefix) &&
             Library->getBuffer().contains(".nvFatBinSegment");
    };
    return HasChecked || FirstOfNvcc.empty() ||
                   any_of(SharedLibraries, HasCheckedKernels)
               ? ""
               : FirstOfNvcc;
  }

private:
  static bool isSharedLibrary(StringRef Bytes) {
    return Bytes.starts_with(ELF::ElfMagic) && Bytes.size() > ELF::EI_NIDENT &&
           Bytes[ELF::EI_NIDENT] == ELF::ET_DYN;
  }

  const std::string ToolkitLibraries;
  vfs::FileSystem &Files;
  std::vector<std::unique_ptr<MemoryBuffer>> SharedLibraries;
  Words ThinArchives;
  std::string FirstOfNvcc;
  bool HasChecked = false;
};

} // namespace

Error refuseUncheckedLink(const Words &LinkerArgs, const Toolkit &Cuda,
                          const std::string &StandIns, vfs::FileSystem &Files) {
  Survey Inputs(Cuda, Files);
  for (const std::string &Path : inputsOf(LinkerArgs, Files))
    Inputs.add(Path);
  const std::string Culprit = Inputs.culprit();
  if (Culprit.empty())
    return Error::success();
  return createStringError(
      "cudasan would check no kernel of this link: NVIDIA's nvcc compiled '" +
      Culprit +
      "', and no input has checked kernels\n"
      "delete the old objects, and make the build run cudasan's nvcc: one that "
      "runs $CUDA_HOME/bin/nvcc needs CUDA_HOME=" +
      StandIns + "\nto link it as it is, set " + AllowUncheckedVariable + "=1");
}

} // namespace cudasan
