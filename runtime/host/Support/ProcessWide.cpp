// Objects that all copies of the runtime in a process share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProcessWide.h"

#include "RuntimeVersion.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

using SlotTable =
    std::array<std::atomic<void *>, static_cast<size_t>(cudasan::Slot::Count)>;

extern "C" {
/// Holds the objects that this copy created.
SlotTable __cudasan_slots;
__attribute__((visibility("hidden"))) extern const char __ehdr_start[];
}

// Copies find each other through an ELF note that holds the distance to that
// variable, and then the version. A symbol would be lost to RTLD_LOCAL and to
// version scripts. Copies that have no version look for the type 1.
asm(".pushsection .note.cudasan, \"aR\", @note\n"
    ".balign 4\n"
    ".long 8, 2f - 1f, 2\n"
    ".asciz \"cudasan\"\n"
    "1: .long __cudasan_slots - .\n"
    ".asciz \"" CUDASAN_RUNTIME_VERSION "\"\n"
    "2: .balign 4\n"
    ".popsection");

namespace cudasan {
namespace {

/// The contents of the module's note, or nothing.
std::string_view noteOf(const dl_phdr_info &Module) {
  for (int I = 0; I < Module.dlpi_phnum; ++I) {
    const auto &Segment = Module.dlpi_phdr[I];
    if (Segment.p_type != PT_NOTE)
      continue;
    auto Padded = [Alignment =
                       std::max<size_t>(Segment.p_align, 4)](size_t Bytes) {
      return (Bytes + Alignment - 1) & -Alignment;
    };
    const auto *Notes =
        reinterpret_cast<const char *>(Module.dlpi_addr + Segment.p_vaddr);
    for (const char *End = Notes + Segment.p_memsz;
         Notes + sizeof(ElfW(Nhdr)) <= End;) {
      const auto *Header = reinterpret_cast<const ElfW(Nhdr) *>(Notes);
      const char *Data = Notes + Padded(sizeof *Header + Header->n_namesz);
      if (Header->n_namesz == sizeof "cudasan" &&
          std::strcmp(Notes + sizeof *Header, "cudasan") == 0)
        return {Data, Header->n_descsz};
      Notes = Data + Padded(Header->n_descsz);
    }
  }
  return {};
}

/// The path of the library that holds this copy; empty in the executable.
const char *libraryPath() {
  Dl_info Info;
  link_map *Module = nullptr;
  return dladdr1(__ehdr_start, &Info, reinterpret_cast<void **>(&Module),
                 RTLD_DL_LINKMAP)
             ? Module->l_name
             : "";
}

std::string nameOf(const char *Path) {
  return *Path ? Path : program_invocation_name;
}

bool holds(const dl_phdr_info &Module, const void *Address) {
  const uintptr_t Offset =
      reinterpret_cast<uintptr_t>(Address) - Module.dlpi_addr;
  return std::any_of(Module.dlpi_phdr, Module.dlpi_phdr + Module.dlpi_phnum,
                     [&](const auto &Segment) {
                       return Segment.p_type == PT_LOAD &&
                              Offset - Segment.p_vaddr < Segment.p_memsz;
                     });
}

/// Stops at the first module for which \p Visit returns true.
template <class Visitor> bool anyModule(Visitor Visit) {
  return dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *Data) {
        return int{(*static_cast<Visitor *>(Data))(*Module)};
      },
      &Visit);
}

} // namespace

bool hasCopyOfRuntime(const dl_phdr_info &Module) {
  return !noteOf(Module).empty();
}

bool isInExecutable() { return !*libraryPath(); }

bool isInModule(const void *Address) {
  return anyModule(
      [&](const dl_phdr_info &Module) { return holds(Module, Address); });
}

bool isInCopyOfRuntime(const void *Address) {
  return anyModule([&](const dl_phdr_info &Module) {
    return holds(Module, Address) && hasCopyOfRuntime(Module);
  });
}

void keepThisCopyLoaded() {
  if (const char *Path = libraryPath(); *Path)
    dlopen(Path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void *findInSlot(Slot Where) {
  constexpr std::string_view Version(CUDASAN_RUNTIME_VERSION,
                                     sizeof CUDASAN_RUNTIME_VERSION);
  void *Found = nullptr;
  const char *Other = nullptr;
  const bool HasOther = anyModule([&](const dl_phdr_info &Module) {
    const std::string_view Note = noteOf(Module);
    Other = Module.dlpi_name;
    if (Note.empty() || Note.substr(sizeof(int32_t)) != Version)
      return !Note.empty();
    const auto &Slots = *reinterpret_cast<const SlotTable *>(
        Note.data() + *reinterpret_cast<const int32_t *>(Note.data()));
    Found = Found ? Found : Slots[static_cast<size_t>(Where)].load();
    return false;
  });
  if (HasOther)
    refuseToStart(
        "'" + nameOf(Other) + "' and '" + nameOf(libraryPath()) +
        "' were linked by different builds of cudasan, whose runtimes "
        "cannot work together; rebuild both with one");
  return Found;
}

void *fillSlot(Slot Where, void *Object) {
  // Other copies will look here, and call the object's code.
  keepThisCopyLoaded();
  void *Earlier = nullptr;
  return __cudasan_slots[static_cast<size_t>(Where)].compare_exchange_strong(
             Earlier, Object)
             ? Object
             : Earlier;
}

// Sanitizers call dlsym before they are ready for instrumented code.
[[gnu::no_sanitize("address", "thread")]] SymbolLookup libcDlsym() {
  if (void *Next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"))
    return reinterpret_cast<SymbolLookup>(Next);
  // The program is linked statically, so nothing stands in for dlsym.
  dlerror();
  return dlsym;
}

void exitAtOnce(int Status) {
  syscall(SYS_exit_group, Status);
  __builtin_unreachable();
}

void refuseToStart(const std::string &Why) {
  dprintf(STDERR_FILENO, "CudaSanitizer: %s\n", Why.c_str());
  exitAtOnce(1);
}

} // namespace cudasan
