// What `cudasan run` has told this process, through the environment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Launcher.h"

#include "LoadedModules.h"
#include "cudasan/ABI/Launcher.h"
#include "report/LibraryFrames.h"
#include "report/Text.h"

#include <algorithm>

namespace cudasan {

bool Launcher::hasOption(std::string_view Start) const {
  return std::any_of(
      Command.begin(), Command.end(),
      [&](const std::string &Word) { return startsWith(Word, Start); });
}

const Launcher *launcher() {
  // It is never destroyed, since kernels are also launched at exit.
  static const Launcher *const Found = []() -> Launcher * {
    const char *Command = getenv(abi::InstrumenterVariable);
    const char *Cache = getenv(abi::CacheVariable);
    if (!Command || !*Command || !Cache)
      return nullptr;
    auto *New = new Launcher{{}, Cache};
    for (std::string_view Rest = Command; !Rest.empty();)
      New->Command.emplace_back(takeUntil(Rest, abi::WordEnd));
    return New;
  }();
  return Found;
}

bool isInNvidiaLibrary(const void *Address) {
  const std::optional<LoadedModule> In =
      moduleAt(reinterpret_cast<uintptr_t>(Address));
  return In && isClosedLibrary(In->Path);
}

} // namespace cudasan
