// Turns host return addresses into functions and lines, within the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Symbolizer.h"

#include "LoadedModules.h"
#include "cudasan/ABI/CPU.h"
#include "report/LibraryFrames.h"

#include <backtrace.h>
#include <filesystem>
#include <fmt/format.h>
#include <link.h>
#include <set>
#include <tuple>

namespace cudasan {
namespace {

void ignoreError(void *, const char *, int) {}

/// With the file's time, since a library may be rebuilt and loaded again.
auto identityOf(const LoadedModule &M) {
  std::error_code Ignored;
  return std::tuple(M.Path, M.Base,
                    std::filesystem::last_write_time(M.Path, Ignored));
}

/// A libbacktrace state knows the modules that were loaded when it was first
/// used, and cannot be freed. So a new one is made only for an address in a
/// module that the present one lacks, and not after every dlopen.
backtrace_state *stateFor(const LoadedModule &M) {
  static backtrace_state *State = nullptr;
  // Reports are also made at exit, after static objects have been destroyed.
  static auto &Known = *new std::set<decltype(identityOf(M))>;
  if (Known.count(identityOf(M)))
    return State;
  Known.clear();
  forEachModule([](const dl_phdr_info &Info) {
    Known.insert(identityOf({Info.dlpi_name, Info.dlpi_addr}));
    return false;
  });
  return State = backtrace_create_state(nullptr, 0, ignoreError, nullptr);
}

/// Appends the frames at \p Address, inlined ones first.
void appendFrames(uintptr_t Address, Stack &Frames) {
  const std::optional<LoadedModule> In = moduleAt(Address);
  if (!In)
    return Frames.push_back({"??", fmt::format("({:#x})", Address), ""});

  backtrace_state *State = stateFor(*In);
  const size_t Before = Frames.size();
  backtrace_pcinfo(
      State, Address,
      [](void *Out, uintptr_t, const char *File, int Line, const char *Name) {
        if (File)
          static_cast<Stack *>(Out)->push_back({demangle(Name ? Name : "??"),
                                                File, "",
                                                static_cast<unsigned>(Line)});
        return 0;
      },
      ignoreError, &Frames);
  if (Frames.size() == Before)
    Frames.push_back(
        {"??",
         fmt::format("({}+{:#x})",
                     In->Path.empty() ? program_invocation_name : In->Path,
                     Address - In->Base),
         ""});

  // Line tables name a function without its scope and parameters.
  backtrace_syminfo(
      State, Address,
      [](void *Out, uintptr_t, const char *Name, uintptr_t, uintptr_t) {
        if (Name)
          static_cast<Frame *>(Out)->Function = demangle(Name);
      },
      ignoreError, &Frames.back());
  // The preloaded runtime also stands between a program and libgomp.
  const bool InLibrary =
      isSystemLibrary(In->Path) ||
      In->Path.find("/libcudasan-preload") != std::string::npos;
  for (size_t I = Before; I < Frames.size(); ++I)
    Frames[I].InLibrary = InLibrary;
}

} // namespace

Stack symbolize(const HostCall &Call) {
  Stack Frames;
  const std::optional<LoadedModule> Interpreter =
      Call.Python
          ? moduleAt(reinterpret_cast<uintptr_t>(PythonStacks::interpreter()))
          : std::nullopt;
  for (const uintptr_t ReturnAddress : Call.ReturnAddresses) {
    // From here outwards, Python's own frames say more.
    if (const auto In = Interpreter ? moduleAt(ReturnAddress) : std::nullopt;
        In && In->Path == Interpreter->Path)
      break;
    appendFrames(ReturnAddress - 1, Frames);
    if (Frames.back().Function.rfind(abi::cpu::EntryPrefix, 0) == 0) {
      Frames.pop_back();
      break;
    }
    if (Frames.back().Function == "main")
      break;
  }
  dropCudaFrames(Frames);
  for (const PythonFrame *Next = Call.Python; Next; Next = Next->Caller)
    if (Next->Source.File.find("/cudasan_hooks/") != std::string::npos)
      Frames.clear();
    else if (Next->Source.File != "<shim>")
      Frames.push_back(Next->Source);

  std::error_code Ignored;
  const std::string Here = std::filesystem::current_path(Ignored) / "";
  for (Frame &F : Frames) {
    // libbacktrace puts the build directory before absolute names too.
    if (const size_t Seam = F.File.find("//");
        Seam != std::string::npos && !std::filesystem::exists(F.File, Ignored))
      F.File.erase(0, Seam + 1);
    F.InLibrary |= isLibraryFrame(F, Here);
    if (F.File.rfind(Here, 0) == 0) {
      F.File.erase(0, Here.size());
      F.Directory = Here;
    }
  }
  return Frames;
}

} // namespace cudasan
