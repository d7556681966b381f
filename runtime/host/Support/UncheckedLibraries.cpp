// Looks for code whose CUDA calls the runtime does not see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "UncheckedLibraries.h"

#include "ProcessWide.h"

#include <cstring>
#include <link.h>
#include <string_view>

/// NVIDIA's static libraries all need this one, and call CUDA by private names.
extern "C" __attribute__((weak)) void culibosInit();

namespace cudasan {
namespace {

using namespace std::string_view_literals;

bool isPartOfCuda(std::string_view Path) {
  const std::string_view Name = Path.substr(Path.rfind('/') + 1);
  return Name.rfind("libcuda", 0) == 0 || Name.rfind("libnvidia-", 0) == 0;
}

/// To call CUDA, a module has to name one of its libraries or functions.
bool namesCuda(const dl_phdr_info &Module) {
  for (int I = 0; I < Module.dlpi_phnum; ++I)
    if (const auto &Segment = Module.dlpi_phdr[I];
        Segment.p_type == PT_LOAD && (Segment.p_flags & (PF_R | PF_W)) == PF_R)
      for (const std::string_view Word :
           {"libcuda"sv, "\0cudaStream"sv, "\0cudaEvent"sv, "\0cudaDevice"sv,
            "\0cudaMem"sv, "\0cudaFree"sv, "\0cudaLaunch"sv})
        if (memmem(reinterpret_cast<void *>(Module.dlpi_addr + Segment.p_vaddr),
                   Segment.p_filesz, Word.data(), Word.size()))
          return true;
  return false;
}

} // namespace

bool hasUncheckedCudaLibrary() {
  static struct Search {
    unsigned long long Loads = 0, LoadsSearched = 0;
    bool Found = culibosInit != nullptr;
  } Latest;
  dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *) {
        Latest.Loads = Module->dlpi_adds;
        if (Latest.Found || Latest.Loads == Latest.LoadsSearched)
          return 1;
        Latest.Found = !hasCopyOfRuntime(*Module) &&
                       !isPartOfCuda(Module->dlpi_name) && namesCuda(*Module);
        return 0;
      },
      nullptr);
  Latest.LoadsSearched = Latest.Loads;
  return Latest.Found;
}

} // namespace cudasan
