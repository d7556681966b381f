// Stands in for clang++, nvcc, flang, gfortran or ld: rewrites its arguments,
// then runs the real program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/CacheKey.h"
#include "Driver/FlangBuild.h"
#include "Driver/Gfortran.h"
#include "Driver/Installation.h"
#include "Driver/LinkSurvey.h"
#include "Driver/Linker.h"
#include "Driver/Nvcc.h"
#include "Driver/Rewrite.h"
#include "Driver/Steps.h"
#include "Version/ObjectVersion.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

#include <cerrno>
#include <filesystem>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace cudasan;

namespace {

std::string prefixOf(StringRef Program) {
  return sys::path::parent_path(sys::path::parent_path(Program)).str();
}

bool isSet(StringRef Variable) {
  return !is_contained({"", "0"}, sys::Process::GetEnv(Variable).value_or(""));
}

/// The first \p Name on PATH, or else in /usr/bin, that is not this driver.
ErrorOr<std::string> findOther(StringRef Name, StringRef Executable) {
  const std::string SearchPath = sys::Process::GetEnv("PATH").value_or("");
  auto Directories = to_vector(split(SearchPath, ':'));
  erase_if(Directories, [&](StringRef Directory) {
    return sys::fs::equivalent(Directory + "/" + Name, Executable);
  });
  Directories.emplace_back("/usr/bin");
  return sys::findProgramByName(Name, Directories);
}

/// The first is the one that for-gpu and for-cpu link to. The rest serve a copy
/// of cudasan on another machine, where that link leads nowhere.
Words toolkitCandidates(StringRef Executable) {
  const std::filesystem::path Link =
      prefixOf(Executable) + "/lib/cudasan/toolkit";
  std::error_code NoLink;
  const auto Target = std::filesystem::read_symlink(Link, NoLink);
  Words Roots = {NoLink ? Link : Link.parent_path() / Target};
  const auto Add = [&](const std::string &Root) {
    if (!Root.empty() && !is_contained(Roots, Root))
      Roots.push_back(Root);
  };
  for (const char *Variable : {"CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH"})
    Add(sys::Process::GetEnv(Variable).value_or(""));
  if (const auto Nvcc = findOther("nvcc", Executable))
    Add(prefixOf(*Nvcc));
  Add("/usr/local/cuda");
  if (SmallString<128> Home; sys::path::home_directory(Home))
    Add((Home + "/.local/share/cudasan/cuda").str());
  return Roots;
}

/// Returns only on failure.
std::error_code execute(const std::string &Program, Words Arguments) {
  Arguments.insert(Arguments.begin(), Program);
  std::vector<char *> Argv;
  for (std::string &Word : Arguments)
    Argv.push_back(Word.data());
  Argv.push_back(nullptr);
  execv(Program.c_str(), Argv.data());
  return errnoAsErrorCode();
}

/// For a command that was too long once its response files were expanded. The
/// new file is in memory, since nobody is left to delete one after exec.
std::error_code executeWithResponseFile(const std::string &Program,
                                        const Words &Arguments) {
  const int File = memfd_create("arguments", 0);
  if (File < 0)
    return errnoAsErrorCode();
  raw_fd_ostream Out(File, /*shouldClose=*/false);
  for (const std::string &Word : Arguments) {
    sys::printArg(Out, Word, /*Quote=*/true);
    Out << '\n';
  }
  Out.flush();
  return execute(Program, {"@/proc/self/fd/" + std::to_string(File)});
}

/// Returns only on failure.
Error become(const std::string &Program, const Words &Arguments) {
  std::error_code Failure = execute(Program, Arguments);
  if (Failure == std::errc::argument_list_too_long)
    Failure = executeWithResponseFile(Program, Arguments);
  return createStringError("cannot run '" + Program +
                           "': " + Failure.message());
}

Words flagsIn(StringRef Variable) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Flags;
  cl::TokenizeGNUCommandLine(sys::Process::GetEnv(Variable).value_or(""), Saver,
                             Flags);
  return {Flags.begin(), Flags.end()};
}

class Driver {
public:
  Driver(const char *Invoked, std::string Clang)
      : Invoked(Invoked), Name(sys::path::filename(Invoked)),
        Clang(std::move(Clang)) {
    static int Anchor;
    Executable = sys::fs::getMainExecutable(Invoked, &Anchor);
    Self = {prefixOf(Executable), toolkitCandidates(Executable),
            CUDASAN_CONFIGURED_CUDA_MAJOR, objectVersion(),
            isSet(AllowUncheckedVariable)};
  }

  Error run(const Words &Given) const {
    if (Name.ends_with("nvcc"))
      return runAsNvcc(Given);
    if (Name.ends_with("flang"))
      return runAsFlang(Given);
    if (Name.ends_with("gfortran"))
      return runAsGfortran(Given);
    if (Name.split('.').first == "ld")
      return runAsLinker(Given);
    Expected<Words> Arguments = rewriteArguments(Given, Self, *Files);
    return Arguments ? becomeClang(*Arguments) : Arguments.takeError();
  }

private:
  /// The stand-ins for each device are in a directory of their own, or in one
  /// just below it.
  DeviceKind device() const {
    const auto Path = sys::findProgramByName(Invoked);
    SmallString<128> Directory(sys::path::parent_path(Path ? *Path : ""));
    if (Directory.empty())
      return DeviceKind::GPU;
    const std::string ForCpu = Self.standInToolkit(DeviceKind::CPU);
    return sys::fs::equivalent(Directory, ForCpu) ||
                   sys::fs::equivalent(Directory + "/..", ForCpu)
               ? DeviceKind::CPU
               : DeviceKind::GPU;
  }

  Error becomeClang(const Words &Arguments) const {
    Expected<Words> Keyed = withCacheKey(
        Arguments, [&](const Words &Args) { return outputOf(Clang, Args); },
        Self, *Files);
    return Keyed ? become(Clang, *Keyed) : Keyed.takeError();
  }

  /// Meson writes a compiler that it found on PATH into build.ninja as a bare
  /// `nvcc`, so a later build with another PATH runs nothing of ours. The last
  /// chance to say so is its trial compile, in BUILD/meson-private.
  Error refuseMesonByPath() const {
    SmallString<128> Directory;
    if (Name != "nvcc" || sys::fs::current_path(Directory) ||
        sys::path::filename(Directory) != "meson-private")
      return Error::success();
    // Meson runs it through ccache if there is one, which looks the name up,
    // and sets this variable for the compiler.
    const auto OnPath = sys::findProgramByName(Name);
    if (Invoked != Name &&
        !(isSet("CCACHE_DISABLE") && OnPath && *OnPath == Invoked))
      return Error::success();
    return createStringError(
        "Meson would run whichever nvcc is on PATH at build time, and might "
        "leave every kernel unchecked\nname cudasan's instead: give `meson "
        "setup --native-file` a file with these two lines\n[binaries]\ncuda = "
        "'" +
        Self.standInToolkit(device()) + "/bin/nvcc'");
  }

  Error runAsNvcc(const Words &Given) const {
    if (Error E = refuseMesonByPath())
      return E;
    Words Command = flagsIn("NVCC_PREPEND_FLAGS");
    if (device() == DeviceKind::CPU)
      Command.emplace_back("-fsanitize-cuda-device=cpu");
    append_range(Command, Given);
    // The toolchain file's settings, for a launcher that runs nvcc by name.
    // NVIDIA's nvcc would read them too if they were in NVCC_APPEND_FLAGS.
    if (Name == "nvcc")
      append_range(Command, flagsIn("CUDASAN_LAUNCHER_FLAGS"));
    append_range(Command, flagsIn("NVCC_APPEND_FLAGS"));
    // They may hold flags of ours, which the real nvcc must not see.
    unsetenv("NVCC_PREPEND_FLAGS");
    unsetenv("NVCC_APPEND_FLAGS");

    Expected<nvcc::Translation> Result = nvcc::translate(Command, Self, *Files);
    if (!Result)
      return Result.takeError();
    for (const std::string &Warning : Result->Warnings)
      WithColor::warning(errs(), Name) << Warning << '\n';
    errs() << Result->Profile;
    if (Result->Answer.empty())
      return Result->Program.empty()
                 ? becomeClang(Result->Arguments)
                 : become(Result->Program, Result->Arguments);
    outs() << Result->Answer;
    return Error::success();
  }

  Error runAsFlang(const Words &Given) const {
    Expected<FlangCommand> Command = FlangCommand::parse(Given, *Files);
    return Command ? buildWithFlang(*Command, Clang, Self, *Files)
                   : Command.takeError();
  }

  Error runAsGfortran(const Words &Given) const {
    const auto Real = findOther("gfortran", Executable);
    return Real ? buildWithGfortran(Given, *Real, Self, *Files)
                : createStringError("no gfortran is on PATH");
  }

  Error runAsLinker(const Words &Given) const {
    const auto Linker = findOther(Name, Executable);
    if (!Linker)
      return createStringError("no other '" + Name + "' is on PATH");

    SmallString<128> Wrapper;
    if (const std::error_code Failure = sys::fs::real_path(Clang, Wrapper))
      return createFileError(Clang, Failure);
    sys::path::remove_filename(Wrapper);
    sys::path::append(Wrapper, "clang-linker-wrapper");
    Expected<Words> Command =
        rewriteLink(Given, device(), {*Linker, Wrapper.c_str()}, Self, *Files);
    return Command ? become(Command->front(), ArrayRef(*Command).drop_front())
                   : Command.takeError();
  }

  const IntrusiveRefCntPtr<vfs::FileSystem> Files = vfs::getRealFileSystem();
  StringRef Invoked, Name;
  std::string Clang, Executable;
  Installation Self = {};
};

} // namespace

int main(int Argc, char **Argv) {
  Expected<std::string> Clang = findClang(
      clangCandidates(CUDASAN_CONFIGURED_CLANG), *vfs::getRealFileSystem());
  Error Failure =
      Clang ? Driver(Argv[0], *Clang).run(Words(Argv + 1, Argv + Argc))
            : Clang.takeError();
  if (!Failure)
    return 0;
  // Without a message, it is that of a step which has printed its own.
  if (const std::string Message = toString(std::move(Failure));
      !Message.empty())
    WithColor::error(errs(), sys::path::filename(Argv[0])) << Message << '\n';
  return 1;
}
