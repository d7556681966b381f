// What `cudasan run` has told this process, through the environment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_LAUNCHER_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_LAUNCHER_H

#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

struct Launcher {
  /// cudasan-instrument and its options.
  std::vector<std::string> Command;
  /// See abi::CacheVariable.
  std::string CachePrefix;

  /// Whether some option of the command starts with \p Start.
  bool hasOption(std::string_view Start) const;
};

/// Null unless the process runs under `cudasan run`.
const Launcher *launcher();

/// Whether \p Address lies in one of NVIDIA's closed libraries, such as cuBLAS.
/// The runtime follows their calls, and leaves their kernels alone.
bool isInNvidiaLibrary(const void *Address);

} // namespace cudasan

#endif
