// Runs gfortran so that its offloaded regions report bad subscripts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gfortran.h"

#include "SanitizerArgs.h"
#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cudasan {
namespace {

std::string forDevice(const Twine &Options) {
  return ("-foffload-options=nvptx-none=" + Options).str();
}

Error checkGfortranFlags(const SanitizerArgs &Sanitize) {
  if (any_of(Sanitize.Checkers,
             [](StringRef Name) { return Name != "cuda-memory"; }) ||
      Sanitize.Recovers || !Sanitize.IncludedKernels.empty() ||
      !Sanitize.ExcludedKernels.empty() || !Sanitize.IgnoreLists.empty())
    return createStringError(
        "gfortran can check only subscripts, in all kernels: build with "
        "-fsanitize=cuda-memory alone, and give the other flags to `cudasan "
        "run`");
  return Error::success();
}

/// Kernels need the device's libgfortran for `stop` and `print`. The member
/// that has those also has the function that we replace, so a copy renames it.
Error copyDeviceLibrary(const std::string &Path, const std::string &Directory) {
  const auto Original = MemoryBuffer::getFile(Path);
  if (!Original)
    return createFileError(Path, Original.getError());
  std::string Bytes = (*Original)->getBuffer().str();
  const std::string Name = "_gfortran_runtime_error_at";
  for (size_t At = 0; (At = Bytes.find(Name, At)) != std::string::npos;)
    Bytes[++At] = 'G';
  return writeToOutput(Directory + "/libgfortran-device.a",
                       [&](raw_ostream &Out) {
                         Out << Bytes;
                         return Error::success();
                       });
}

Error addDeviceLibraries(Words &Command, bool Checks,
                         const std::string &Scratch, const Installation &Self) {
  const std::string Name = is_contained(Command, "-fopenmp")
                               ? "accel/nvptx-none/mgomp/libgfortran.a"
                               : "accel/nvptx-none/libgfortran.a";
  Expected<std::string> Found =
      outputOf(Command.front(), {"-print-file-name=" + Name});
  if (!Found)
    return Found.takeError();
  const std::string Path = StringRef(*Found).trim().str();
  if (Path == Name)
    return createStringError(
        "this gfortran cannot offload to NVIDIA's GPUs; on "
        "Debian, install gcc-offload-nvptx");
  // GCC's table of offloaded functions is not position-independent.
  if (!is_contained(Command, "-shared"))
    Command.emplace_back("-no-pie");
  // The code that registers the regions joins the link last, when the linker
  // has dropped a libgomp that nothing else calls.
  append_values(Command, "-Wl,--push-state,--no-as-needed,-lgomp,--pop-state",
                forDevice("-lm -latomic"));
  if (!Checks) {
    Command.push_back(forDevice("-lgfortran"));
    return Error::success();
  }
  // The user's own -lgfortran would bring the function back.
  for (std::string &Word : Command)
    if (const size_t At = Word.find("-lgfortran");
        At != std::string::npos && StringRef(Word).starts_with("-foffload"))
      Word.replace(At, strlen("-lgfortran"), "-lm");
  if (const std::error_code Failure =
          sys::fs::copy_file(Self.gfortranDir() + "/libcudasan-bounds.a",
                             Scratch + "/libcudasan-bounds.a"))
    return createFileError(Self.gfortranDir(), Failure);
  // GCC splits these options at each space, which TMPDIR may hold. So they name
  // the directory by a descriptor that the linker inherits.
  int Directory = 0;
  if (const std::error_code Failure = sys::fs::openFileForRead(
          Scratch, Directory, sys::fs::OF_ChildInherit))
    return createFileError(Scratch, Failure);
  append_values(Command,
                forDevice("-L/proc/self/fd/" + Twine(Directory) +
                          " -lcudasan-bounds -lgfortran-device"),
                Self.gfortranDir() + "/fallback.o");
  return copyDeviceLibrary(Path, Scratch);
}

} // namespace

Error buildWithGfortran(const Words &Arguments, const std::string &Gfortran,
                        const Installation &Self, vfs::FileSystem &Files) {
  Expected<SanitizerArgs> Sanitize = SanitizerArgs::parse(Arguments, Files);
  if (!Sanitize)
    return Sanitize.takeError();
  if (Error E = checkGfortranFlags(*Sanitize))
    return E;
  const bool Checks = !Sanitize->Checkers.empty();
  Words Command = {Gfortran}, ForLinker;
  // The user's options come later, and so win.
  if (Checks)
    append_values(Command, "-g", "-fno-optimize-sibling-calls");
  if (Checks && Sanitize->ChecksSubscripts)
    Command.emplace_back("-fcheck=bounds");
  // CUDA 13 assembles nothing as old as GCC's default.
  const bool Offloads = is_contained(Sanitize->ForClang, "-fopenacc") ||
                        is_contained(Sanitize->ForClang, "-fopenmp");
  if (Offloads)
    append_values(Command, "-foffload=nvptx-none", forDevice("-misa=sm_75"));
  for (const std::string &Word : Sanitize->ForClang)
    if (StringRef(Word).starts_with("--cuda-path="))
      append_values(ForLinker, "-Xlinker", Word);
    // The driver compiles GCC's PTX for whichever GPU it meets.
    else if (!StringRef(Word).contains("-offload-arch="))
      Command.push_back(Word);

  if (!CommandLine(Sanitize->ForClang).linksProgram())
    return runStep(Command);
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  if (Offloads)
    if (Error E = addDeviceLibraries(Command, Checks, Scratch->path(), Self))
      return E;
  // For the CPU device, `cudasan run` brings the runtime.
  if (Checks && Sanitize->Device == DeviceKind::GPU) {
    Command.push_back("-B" + Self.standInToolkit(DeviceKind::GPU) + "/");
    append_range(Command, ForLinker);
  }
  return runStep(Command);
}

} // namespace cudasan
