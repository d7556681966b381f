// Objects that all copies of the runtime in a process share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProcessWide.h"

#include "cudasan/ABI/Core.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

using SlotTable =
    std::array<std::atomic<void *>, static_cast<size_t>(cudasan::Slot::Count)>;

extern "C" {
/// Holds the objects that this copy created.
SlotTable __cudasan_slots;
__attribute__((visibility("hidden"))) extern const char __ehdr_start[];
}

// Copies find each other through an ELF note that holds the distance to that
// variable. A symbol would be lost to RTLD_LOCAL and to version scripts.
asm(".pushsection .note.cudasan, \"aR\", @note\n"
    ".balign 4\n"
    ".long 8, 4, 1\n"
    ".asciz \"cudasan\"\n"
    ".long __cudasan_slots - .\n"
    ".popsection");

namespace cudasan {
namespace {

const SlotTable *slotsInNotes(const char *Notes, size_t Size,
                              size_t Alignment) {
  auto Padded = [&](size_t Bytes) {
    return (Bytes + Alignment - 1) & -Alignment;
  };
  for (const char *End = Notes + Size; Notes + sizeof(ElfW(Nhdr)) <= End;) {
    const auto *Header = reinterpret_cast<const ElfW(Nhdr) *>(Notes);
    const char *Data = Notes + Padded(sizeof *Header + Header->n_namesz);
    if (Header->n_type == 1 && Header->n_namesz == sizeof "cudasan" &&
        std::strcmp(Notes + sizeof *Header, "cudasan") == 0)
      return reinterpret_cast<const SlotTable *>(
          Data + *reinterpret_cast<const int32_t *>(Data));
    Notes = Data + Padded(Header->n_descsz);
  }
  return nullptr;
}

const SlotTable *slotsOf(const dl_phdr_info &Module) {
  const SlotTable *Found = nullptr;
  for (int I = 0; I < Module.dlpi_phnum && !Found; ++I)
    if (const auto &Segment = Module.dlpi_phdr[I]; Segment.p_type == PT_NOTE)
      Found = slotsInNotes(
          reinterpret_cast<const char *>(Module.dlpi_addr + Segment.p_vaddr),
          Segment.p_memsz, std::max<size_t>(Segment.p_align, 4));
  return Found;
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

} // namespace

bool hasCopyOfRuntime(const dl_phdr_info &Module) { return slotsOf(Module); }

bool isInExecutable() { return !*libraryPath(); }

void keepThisCopyLoaded() {
  if (const char *Path = libraryPath(); *Path)
    dlopen(Path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void *findInSlot(Slot Where) {
  struct Search {
    size_t Index;
    void *Found;
  } Wanted = {static_cast<size_t>(Where), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *Data) {
        Search &S = *static_cast<Search *>(Data);
        if (const SlotTable *Slots = slotsOf(*Module))
          S.Found = (*Slots)[S.Index];
        return S.Found ? 1 : 0;
      },
      &Wanted);
  return Wanted.Found;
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

} // namespace cudasan
