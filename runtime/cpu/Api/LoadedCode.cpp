// Under `cudasan run`: makes code that was built for a GPU runnable on the CPU.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LoadedCode.h"

#include "host/Support/Instrumenter.h"
#include "host/Support/ProcessWide.h"

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace cudasan::cpu {
namespace {

bool isHostLibrary(std::string_view Bytes) {
  return Bytes.size() >= sizeof(Elf64_Ehdr) &&
         Bytes.substr(0, SELFMAG) == ELFMAG &&
         Bytes[offsetof(Elf64_Ehdr, e_machine)] == EM_X86_64;
}

const abi::cpu::Module *loadLibrary(std::string_view Bytes, std::string &Why) {
  // It stays open: the loader knows a library by its path, and reports read it.
  const int File = memfd_create("cudasan-kernels", MFD_CLOEXEC);
  const bool IsWritten = write(File, Bytes.data(), Bytes.size()) ==
                         static_cast<ssize_t>(Bytes.size());
  void *Library =
      IsWritten
          ? dlopen(("/proc/self/fd/" + std::to_string(File)).c_str(), RTLD_NOW)
          : nullptr;
  if (!Library)
    Why = IsWritten ? dlerror() : "it cannot be written to memory";
  return Library ? static_cast<const abi::cpu::Module *>(
                       libcDlsym()(Library, abi::cpu::DescriptorName))
                 : nullptr;
}

} // namespace

const abi::cpu::Module *loadCode(const void *Image, std::string &Why) {
  constexpr unsigned Architecture = 90;
  if (!launcher() || !launcher()->hasOption("-cudasan-cpu")) {
    Why = "only `cudasan run -fsanitize-cuda-device=cpu` compiles it";
    return nullptr;
  }
  CodeImage Given(Image);
  if (isHostLibrary(Given.parts().front()))
    return loadLibrary(Given.parts().front(), Why);
  const Answer Compiled =
      instrument(*launcher(), Given, "", {Architecture, 0, 0, CUDA_VERSION});
  Why = (Compiled.Is == Answer::NoPTX ? "it has no PTX; " : "") + Compiled.Why;
  return Compiled.Is == Answer::Checked ? loadLibrary(Compiled.Code, Why)
                                        : nullptr;
}

} // namespace cudasan::cpu
