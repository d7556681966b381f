// What cudasan-nvcc says of itself, which build systems parse.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccIdentity.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cudasan::nvcc {

// CMake looks for the first line's Clang, Kokkos for "nvcc", and Makefiles,
// Meson and PyTorch for the release.
std::string version(const Toolkit &Cuda) {
  return formatv("cudasan-nvcc " CUDASAN_VERSION
                 ", for clang version " LLVM_VERSION_STRING
                 "\nCuda compilation tools, release {0}, V{0}.0\n",
                 Cuda.Version.getAsString());
}

std::string profile(const Toolkit &Cuda, const std::string &StandIns,
                    vfs::FileSystem &Files) {
  const auto Linked = Files.status(StandIns + "/toolkit");
  const auto Chosen = Files.status(Cuda.Root);
  const std::string &Top =
      Linked && Chosen && Linked->equivalent(*Chosen) ? StandIns : Cuda.Root;
  std::string Text = formatv("#$ _HERE_={0}/bin\n"
                             "#$ TOP={0}\n"
                             "#$ NVVMIR_LIBRARY_DIR={1}/nvvm/libdevice\n"
                             "#$ INCLUDES=\"-I{1}/include\"\n",
                             Top, Cuda.Root);
  if (Cuda.Version.getMajor() >= 13)
    Text +=
        "#$ SYSTEM_INCLUDES=\"-isystem\" \"" + Cuda.Root + "/include/cccl\"\n";
  return Text +
         formatv("#$ LIBRARIES=  \"-L{0}/stubs\" \"-L{0}\"\n", Cuda.LibraryDir)
             .str();
}

} // namespace cudasan::nvcc
