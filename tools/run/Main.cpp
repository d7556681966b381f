// `cudasan run`: starts a program with the host runtime preloaded.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/CompileArgs.h"
#include "cudasan/ABI/Launcher.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace llvm;
using namespace cudasan;

namespace {

constexpr const char *Usage =
    R"(usage: cudasan run [FLAGS] [--] PROGRAM [ARGUMENTS...]

Runs PROGRAM and its child processes, and checks their kernels from their PTX.

  -fsanitize=CHECKERS                   cuda-memory (the default), cuda-race,
                                        cuda-init, cuda-sync, or cuda for all
  -fsanitize-recover=cuda-memory        go on after a bad access
  -fsanitize-cuda-kernel=SPEC           check only the kernels that match
  -fsanitize-cuda-kernel-exclude=SPEC   leave those as they are
  -fsanitize-ignorelist=FILE            functions not to check
  -fno-sanitize-cuda-global-races       find races in shared memory only
  -fsanitize-cuda-device=cpu            run the kernels on the CPU

CUDASAN_OPTIONS applies as in a sanitized build. Checked kernels are kept in
CUDASAN_CACHE_DIR, by default ~/.cache/cudasan.
)";

/// As `env` and `timeout` have them, so that none looks like a report's.
enum Status : uint8_t { OwnError = 125, CannotStart = 126, NotFound = 127 };

const ExitOnError Check("cudasan: error: ", OwnError);

SanitizerArgs parseFlags(Words Flags) {
  if (none_of(Flags, [](StringRef Flag) {
        return Flag.starts_with("-fsanitize=") && Flag.contains("cuda");
      }))
    Flags.insert(Flags.begin(), "-fsanitize=cuda-memory");
  for (const StringRef Flag : Flags)
    if ((!Flag.starts_with("-fsanitize") &&
         !Flag.starts_with("-fno-sanitize")) ||
        Flag.contains(abi::WordEnd))
      Check(createStringError("unknown flag '" + Flag +
                              "'; `cudasan run --help` lists them"));
  SanitizerArgs Parsed = Check(SanitizerArgs::parse(CommandLine(Flags)));
  for (const StringRef Left : Parsed.ForClang)
    if (!Left.starts_with("-fno-sanitize"))
      Check(createStringError(
          "'" + Left +
          "' needs a compiler; `cudasan run --help` lists the flags"));
  // The program may change its directory.
  for (std::string &Path : Parsed.IgnoreLists) {
    SmallString<256> Absolute(Path);
    Check(errorCodeToError(sys::fs::make_absolute(Absolute)));
    Path = Absolute.str();
  }
  return Parsed;
}

std::string prepareCache() {
  SmallString<256> Path(sys::Process::GetEnv("CUDASAN_CACHE_DIR").value_or(""));
  if (Path.empty() && sys::path::cache_directory(Path))
    sys::path::append(Path, "cudasan");
  std::error_code Failure = sys::fs::make_absolute(Path);
  if (!Failure)
    Failure = sys::fs::create_directories(Path, true, sys::fs::owner_all);
  if (!Failure)
    Failure = sys::fs::access(Path, sys::fs::AccessMode::Write);
  if (Failure)
    Check(createStringError("cannot keep checked kernels in '" + Path +
                            "': " + Failure.message() +
                            "; name another directory in CUDASAN_CACHE_DIR"));
  CachePruningPolicy Policy;
  Policy.Expiration = std::chrono::hours(30 * 24);
  Policy.MaxSizeBytes = uint64_t{4} << 30;
  pruneCache(Path, Policy);
  return Path.str().str();
}

/// A hash of the instrumenter's build and options, and of the files they name.
std::string stampOf(const Words &Command, const Words &IgnoreLists) {
  sys::fs::file_status Program;
  if (const std::error_code Failure = sys::fs::status(Command.front(), Program))
    Check(createFileError(Command.front(), Failure));
  std::string All =
      join(Command, "\n") + utostr(Program.getSize()) +
      itostr(Program.getLastModificationTime().time_since_epoch().count());
  for (const std::string &Path : IgnoreLists)
    All += Check(errorOrToExpected(MemoryBuffer::getFile(Path)))->getBuffer();
  return utohexstr(xxh3_64bits(All));
}

void setVariable(const char *Name, const Twine &Value) {
  setenv(Name, Value.str().c_str(), 1);
}

/// Keeps the list as it is if it has \p Item, as under a second `cudasan run`.
void addToList(const char *Name, StringRef Separator, StringRef Item,
               bool IsFirst) {
  const std::string Old = sys::Process::GetEnv(Name).value_or("");
  if (!is_contained(split(Old, Separator), Item))
    setVariable(Name, Old.empty() ? Item.str()
                      : IsFirst   ? (Item + Separator + Old).str()
                                  : (Old + Separator + Item).str());
}

/// Compilers at run time have to put PTX in their cubins. Those that keep the
/// cubins must not reuse any from an unchecked run, which have none.
void preparePython(const Installation &Self, const std::string &Cache) {
  addToList("PYTHONPATH", ":", Self.pythonDir(), /*IsFirst=*/true);
  addToList("PYTEST_PLUGINS", ",", "cudasan_hooks.pytest_plugin",
            /*IsFirst=*/false);
  setVariable("TRITON_DISABLE_LINE_INFO", "0");
  // For extensions that PyTorch compiles on the spot.
  addToList("NVCC_APPEND_FLAGS", " ", "-lineinfo", /*IsFirst=*/false);
  for (const auto &[Name, Folder] : {std::pair("CUPY_CACHE_DIR", "/cupy"),
                                     {"PYTORCH_KERNEL_CACHE_PATH", "/pytorch"},
                                     {"NUMBA_CACHE_DIR", "/numba"},
                                     {"WARP_CACHE_PATH", "/warp"}}) {
    Check(errorCodeToError(sys::fs::create_directories(Cache + Folder)));
    setVariable(Name, Cache + Folder);
  }
}

} // namespace

int main(int Argc, char **Argv) {
  Words Flags;
  char **Program = Argv + 1;
  for (; *Program && **Program == '-'; ++Program) {
    if (const StringRef Flag = *Program; Flag == "--help" || Flag == "-h") {
      outs() << Usage;
      return 0;
    }
    if (StringRef(*Program) == "--") {
      ++Program;
      break;
    }
    Flags.emplace_back(*Program);
  }
  const SanitizerArgs Sanitize = parseFlags(std::move(Flags));
  if (Program == Argv + Argc)
    Check(
        createStringError("no program given; `cudasan run --help` tells how"));

  // This program is PREFIX/lib/cudasan/cudasan-run.
  SmallString<256> Prefix(sys::fs::getMainExecutable(
      Argv[0], reinterpret_cast<void *>(&prepareCache)));
  for ([[maybe_unused]] const int Level : {1, 2, 3})
    sys::path::remove_filename(Prefix);
  const Installation Self = {Prefix.str().str(), {}, 0, ""};
  if (Prefix.find_first_of(": ") != StringRef::npos)
    Check(createStringError(
        "LD_PRELOAD cannot name a library in '" + Prefix +
        "', which has a space or a colon; install cudasan elsewhere"));
  if (!sys::fs::exists(Self.preloadedLibrary(Sanitize.Device)))
    Check(createStringError("this installation lacks " +
                            Self.preloadedLibrary(Sanitize.Device)));

  Words Command = checkOptions(Sanitize);
  Command.insert(Command.begin(), Self.instrumenter());
  if (Sanitize.Device == DeviceKind::CPU)
    append_values(Command, "-cudasan-cpu",
                  "-clang=" +
                      Check(findClang(clangCandidates(CUDASAN_CONFIGURED_CLANG),
                                      *vfs::getRealFileSystem())));
  const std::string Cache = prepareCache();
  setVariable(abi::InstrumenterVariable,
              join(Command, std::string(1, abi::WordEnd)) + abi::WordEnd);
  // pruneCache takes only files of that name.
  setVariable(abi::CacheVariable,
              Cache + "/llvmcache-" + stampOf(Command, Sanitize.IgnoreLists));
  // After any others: AddressSanitizer's library insists on coming first.
  addToList("LD_PRELOAD", ":", Self.preloadedLibrary(Sanitize.Device),
            /*IsFirst=*/false);
  addToList("ASAN_OPTIONS", ":", "verify_asan_link_order=0", /*IsFirst=*/true);
  // For allocators that describe their pools. A profiler keeps its place.
  setenv("NVTX_INJECTION64_PATH",
         Self.preloadedLibrary(Sanitize.Device).c_str(), /*replace=*/0);
  preparePython(Self, Cache);

  execvp(*Program, Program);
  const int Why = errno;
  errs() << "cudasan: error: cannot run '" << *Program << "': " << strerror(Why)
         << '\n';
  return Why == ENOENT ? NotFound : CannotStart;
}
