// What is kept of a launch, to name it in a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_LAUNCHRECORD_H
#define CUDASAN_RUNTIME_HOST_CORE_LAUNCHRECORD_H

#include "cudasan/ABI/Core.h"
#include "host/Support/HostCall.h"

namespace cudasan {

struct LaunchRecord {
  /// Mangled, and never freed.
  const std::string *Kernel;
  /// A fault record has the same two hashes.
  uint32_t KernelHash, ArgumentHash;
  abi::Dim3 Grid, Block;
  const HostCall *LaunchedBy;
  /// Its place among the process's launches. See StreamTable::latest.
  uint64_t Number = 0;
};

} // namespace cudasan

#endif
