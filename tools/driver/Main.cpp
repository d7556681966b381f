// clang++: rewrites its arguments, then becomes the real Clang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Driver/Installation.h"
#include "cudasan/Driver/Rewrite.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

#include <cerrno>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace cudasan;

namespace {

std::string prefixOf(StringRef Program) {
  return sys::path::parent_path(sys::path::parent_path(Program)).str();
}

Words clangCandidates() {
  if (const auto Chosen = sys::Process::GetEnv("CUDASAN_CLANG");
      Chosen && !Chosen->empty())
    return {*Chosen};
  Words Paths = {CUDASAN_CONFIGURED_CLANG};
  if (const auto OnPath = sys::findProgramByName(
          "clang++-" + std::to_string(LLVM_VERSION_MAJOR)))
    Paths.push_back(*OnPath);
  return Paths;
}

/// The runtime was compiled against the first. The rest serve a copy of cudasan
/// on another machine.
Words toolkitCandidates() {
  Words Roots = {CUDASAN_CONFIGURED_CUDA};
  const auto Add = [&](const std::string &Root) {
    if (!Root.empty() && !is_contained(Roots, Root))
      Roots.push_back(Root);
  };
  for (const char *Variable : {"CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH"})
    Add(sys::Process::GetEnv(Variable).value_or(""));
  if (const auto Nvcc = sys::findProgramByName("nvcc"))
    Add(prefixOf(*Nvcc));
  Add("/usr/local/cuda");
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

Error run(const char *Name, const Words &Given) {
  const auto Files = vfs::getRealFileSystem();
  Expected<std::string> Clang = findClang(clangCandidates(), *Files);
  if (!Clang)
    return Clang.takeError();

  static int Anchor;
  const Installation Self{prefixOf(sys::fs::getMainExecutable(Name, &Anchor)),
                          toolkitCandidates(), CUDASAN_CONFIGURED_CUDA_MAJOR};
  Expected<Words> Arguments = rewriteArguments(Given, Self, *Files);
  if (!Arguments)
    return Arguments.takeError();

  std::error_code Failure = execute(*Clang, *Arguments);
  if (Failure == std::errc::argument_list_too_long)
    Failure = executeWithResponseFile(*Clang, *Arguments);
  return createStringError("cannot run '" + *Clang + "': " + Failure.message());
}

} // namespace

int main(int Argc, char **Argv) {
  Error Failure = run(Argv[0], Words(Argv + 1, Argv + Argc));
  WithColor::error(errs(), sys::path::filename(Argv[0]))
      << toString(std::move(Failure)) << '\n';
  return 1;
}
