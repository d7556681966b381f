// Turns host return addresses into functions and lines, within the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Symbolizer.h"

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

struct Module {
  /// Empty for the program itself.
  std::string Path;
  uintptr_t Base;
};

/// Calls \p Visit with each loaded module, until it returns true.
template <class Visitor> void forEachModule(Visitor Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) -> int {
        return (*static_cast<Visitor *>(Data))(*Info);
      },
      &Visit);
}

std::optional<Module> moduleAt(uintptr_t Address) {
  std::optional<Module> Found;
  forEachModule([&](const dl_phdr_info &Info) {
    for (int I = 0; I < Info.dlpi_phnum; ++I)
      if (const auto &Segment = Info.dlpi_phdr[I];
          Segment.p_type == PT_LOAD &&
          Address - Info.dlpi_addr - Segment.p_vaddr < Segment.p_memsz)
        Found = {Info.dlpi_name, Info.dlpi_addr};
    return Found.has_value();
  });
  return Found;
}

/// With the file's time, since a library may be rebuilt and loaded again.
auto identityOf(const Module &M) {
  std::error_code Ignored;
  return std::tuple(M.Path, M.Base,
                    std::filesystem::last_write_time(M.Path, Ignored));
}

/// A libbacktrace state knows the modules that were loaded when it was first
/// used, and cannot be freed. So a new one is made only for an address in a
/// module that the present one lacks, and not after every dlopen.
backtrace_state *stateFor(const Module &M) {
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
  const std::optional<Module> In = moduleAt(Address);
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
  for (size_t I = Before; I < Frames.size(); ++I)
    Frames[I].InLibrary = isSystemLibrary(In->Path);
}

} // namespace

Stack symbolize(const HostCall &Call) {
  Stack Frames;
  for (const uintptr_t ReturnAddress : Call.ReturnAddresses) {
    appendFrames(ReturnAddress - 1, Frames);
    if (Frames.back().Function.rfind(abi::cpu::EntryPrefix, 0) == 0) {
      Frames.pop_back();
      break;
    }
    if (Frames.back().Function == "main")
      break;
  }
  dropCudaFrames(Frames);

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
