// Turns host return addresses into functions and lines, within the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Symbolizer.h"

#include "cudasan/ABI/CPU.h"

#include <algorithm>
#include <backtrace.h>
#include <filesystem>
#include <fmt/format.h>
#include <link.h>
#include <utility>

namespace cudasan {
namespace {

void ignoreError(void *, const char *, int) {}

/// libbacktrace reads the list of modules once, so a dlopen needs a new state.
backtrace_state *currentState() {
  static backtrace_state *State = nullptr;
  static unsigned long long KnownLoads = 0;
  unsigned long long Loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *Out) {
        *static_cast<unsigned long long *>(Out) = Module->dlpi_adds;
        return 1;
      },
      &Loads);
  if (std::exchange(KnownLoads, Loads) != Loads)
    State = backtrace_create_state(nullptr, 0, ignoreError, nullptr);
  return State;
}

std::string moduleAndOffset(uintptr_t Address) {
  std::pair Query(Address, fmt::format("({:#x})", Address));
  dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *Data) {
        auto &[Wanted, Text] = *static_cast<decltype(Query) *>(Data);
        const uintptr_t Offset = Wanted - Module->dlpi_addr;
        for (int I = 0; I < Module->dlpi_phnum; ++I)
          if (const auto &Segment = Module->dlpi_phdr[I];
              Segment.p_type == PT_LOAD &&
              Offset - Segment.p_vaddr < Segment.p_memsz) {
            Text = fmt::format("({}+{:#x})",
                               *Module->dlpi_name ? Module->dlpi_name
                                                  : program_invocation_name,
                               Offset);
            return 1;
          }
        return 0;
      },
      &Query);
  return Query.second;
}

/// Appends the frames at \p Address, inlined ones first.
void appendFrames(backtrace_state *State, uintptr_t Address, Stack &Frames) {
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
    Frames.push_back({"??", moduleAndOffset(Address), ""});

  // Line tables name a function without its scope and parameters.
  backtrace_syminfo(
      State, Address,
      [](void *Out, uintptr_t, const char *Name, uintptr_t, uintptr_t) {
        if (Name)
          static_cast<Frame *>(Out)->Function = demangle(Name);
      },
      ignoreError, &Frames.back());
}

bool contains(const std::string &Text, const char *Part) {
  return Text.find(Part) != std::string::npos;
}

bool isCudaPlumbing(const Frame &F) {
  return contains(F.Function, "__device_stub__") ||
         contains(F.Function, "__wrap_cuda") ||
         std::filesystem::path(F.File).filename() == "cuda_runtime.h";
}

bool isInToolkit(const std::string &File) {
  const size_t Include = File.rfind("/include/");
  std::error_code Ignored;
  return Include != std::string::npos &&
         std::filesystem::exists(
             File.substr(0, Include) + "/include/cuda_runtime.h", Ignored);
}

bool isLibrary(const Frame &F) {
  return contains(F.File, "/include/c++/") || contains(F.File, "/thrust/") ||
         contains(F.File, "/include/cccl/") ||
         contains(F.File, "/include/cub/") || contains(F.File, "/lib/clang/") ||
         isInToolkit(F.File);
}

} // namespace

Stack symbolize(const HostCall &Call) {
  backtrace_state *State = currentState();
  Stack Frames;
  for (const uintptr_t ReturnAddress : Call.ReturnAddresses) {
    appendFrames(State, ReturnAddress - 1, Frames);
    if (Frames.back().Function.rfind(abi::cpu::EntryPrefix, 0) == 0) {
      Frames.pop_back();
      break;
    }
    if (Frames.back().Function == "main")
      break;
  }
  Frames.erase(Frames.begin(),
               std::find_if_not(Frames.begin(), Frames.end(), isCudaPlumbing));

  std::error_code Ignored;
  const std::string Here = std::filesystem::current_path(Ignored) / "";
  for (Frame &F : Frames) {
    F.InLibrary = isLibrary(F);
    // libbacktrace puts the build directory before absolute names too.
    if (const size_t Seam = F.File.find("//");
        Seam != std::string::npos && !std::filesystem::exists(F.File, Ignored))
      F.File.erase(0, Seam + 1);
    if (F.File.rfind(Here, 0) == 0) {
      F.File.erase(0, Here.size());
      F.Directory = Here;
    }
  }
  return Frames;
}

} // namespace cudasan
