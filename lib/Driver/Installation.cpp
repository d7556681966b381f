// Where the driver's own files are, and where it looks for others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Installation.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudasan {

Expected<std::string> findClang(ArrayRef<std::string> Candidates,
                                vfs::FileSystem &Files) {
  const std::string Major = std::to_string(LLVM_VERSION_MAJOR);
  std::string Problems;
  for (const std::string &Path : Candidates) {
    SmallString<128> Real;
    if (!Files.exists(Path) || Files.getRealPath(Path, Real)) {
      Problems += "\n  '" + Path + "' does not exist";
      continue;
    }
    // Clang's resource directory gives its version away without the cost of
    // running it, and tells it apart from this driver.
    const StringRef Prefix =
        sys::path::parent_path(sys::path::parent_path(Real));
    if (Files.exists(Prefix + "/lib/clang/" + Major) ||
        Files.exists(Prefix + "/lib64/clang/" + Major))
      return Path;
    Problems += ("\n  '" + Twine(Path) + "' is not Clang " + Major).str();
  }
  return createStringError("Clang " + Major + " not found" + Problems +
                           "\ninstall it (apt-get install clang-" + Major +
                           " clang-tools-" + Major +
                           "), or set CUDASAN_CLANG to its clang++");
}

Words clangCandidates(StringRef Configured) {
  if (const auto Chosen = sys::Process::GetEnv("CUDASAN_CLANG");
      Chosen && !Chosen->empty())
    return {*Chosen};
  Words Paths = {Configured.str()};
  if (const auto OnPath = sys::findProgramByName(
          "clang++-" + std::to_string(LLVM_VERSION_MAJOR)))
    Paths.push_back(*OnPath);
  return Paths;
}

} // namespace cudasan
