// Reads what the pass says of a kernel. cudasan/ABI/Kernel.h has the format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_KERNELDESCRIPTION_H
#define CUDASAN_RUNTIME_HOST_CORE_KERNELDESCRIPTION_H

#include "ArgumentUse.h"
#include "BoundedEntries.h"

namespace cudasan {

struct KernelDescription : abi::KernelInfo {
  /// \p Bytes is the whole of the variable that is named abi::KernelInfoPrefix
  /// and \p KernelName. Gives none if they are malformed.
  static std::optional<KernelDescription> read(std::string_view Bytes,
                                               std::string_view KernelName);

  std::vector<ArgumentUse> Uses;
  /// They all have the same roots.
  std::vector<BoundedEntry> Entries;
};

} // namespace cudasan

#endif
