// Gets a kernel's checked code from the cache, or else from cudasan-instrument.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_INSTRUMENTER_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_INSTRUMENTER_H

#include "CodeImage.h"
#include "Launcher.h"

#include <optional>

namespace cudasan {

/// What the driver says of the kernel and its device.
struct KernelBuild {
  /// Both are numbers such as 90.
  unsigned Device, Virtual;
  unsigned Registers, CudaVersion;
};

/// See abi::answer.
struct Answer {
  enum Verdict : uint8_t { Checked, Excluded, NoPTX, Refused };
  struct Import {
    bool IsWord;
    std::string Holder;
    uint64_t Offset;
    std::string Name;
  };

  /// None if \p Text is not whole.
  static std::optional<Answer> read(std::string_view Text);

  Verdict Is = Refused;
  std::string Why;
  std::string Code = {};
  std::vector<Import> Imports = {};
  bool UsesHeap = false;
};

/// Blocking, for seconds if the kernel is large and not in the cache. With no
/// \p Kernel, the answer is the whole image without checks, for the CPU device.
Answer instrument(const Launcher &By, CodeImage &Image,
                  const std::string &Kernel, KernelBuild Build);

} // namespace cudasan

#endif
