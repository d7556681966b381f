// Finds the executable or library that an address lies in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_LOADEDMODULES_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_LOADEDMODULES_H

#include <cstdint>
#include <link.h>
#include <optional>
#include <string>

namespace cudasan {

struct LoadedModule {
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

inline std::optional<LoadedModule> moduleAt(uintptr_t Address) {
  std::optional<LoadedModule> Found;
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

} // namespace cudasan

#endif
