// The counts behind print_stats=1.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_STATISTICS_H
#define CUDASAN_RUNTIME_HOST_CORE_STATISTICS_H

#include "cudasan/ABI/Kernel.h"
#include "host/Support/Instrumenter.h"

#include <map>
#include <optional>
#include <string>

namespace cudasan {

struct Statistics {
  /// The kernels launched, by mangled name; empty where not instrumented.
  std::map<std::string, std::optional<abi::KernelInfo>> Kernels;
  /// Under `cudasan run`, why each kernel ran as it was.
  std::map<std::string, Answer> Unlifted;
  /// The latest reading from each context.
  std::map<uint64_t, uint64_t> UnknownChecks, ExcusedConflicts;
  /// Allocations that had no room for their padding.
  uint64_t UnpaddedAllocations = 0;
  uint64_t UnjudgedOrders = 0;

  std::string render() const;
};

} // namespace cudasan

#endif
