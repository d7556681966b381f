// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CONTEXT_H
#define CUDASAN_RUNTIME_HOST_CONTEXT_H

#include "BoundedEntries.h"
#include "Faults/CheckerTables.h"
#include "Faults/FaultChannel.h"
#include "Faults/FaultText.h"
#include "LaunchLog.h"
#include "Options.h"
#include "Report.h"
#include "ShadowTable.h"

namespace cudasan {

struct CheckedKernel : abi::KernelInfo {
  void *Function;
  std::vector<ArgumentUse> Uses;
  std::vector<BoundedEntry> Entries;
};

/// Its device memory goes with the CUDA context, which it does not outlive for
/// long.
class Context {
public:
  Context(ContextId Id, std::shared_ptr<Device> Gpu,
          const RuntimeOptions &Options);

  /// Whether the device had room for everything that checks need.
  bool isComplete() const { return ForModules.Shadow && ForModules.State; }

  /// Lets the module of \p Function find the shadow and the fault record.
  /// Returns what the pass said of the kernel, if it was instrumented.
  std::optional<CheckedKernel> attach(void *Function, const std::string &Name);
  /// Before each launch: makes room for what the kernel's checks need.
  void prepareFor(const abi::KernelInfo &Kernel);

  std::optional<uint64_t> readUnknownChecks();

  const ContextId Id;
  const std::shared_ptr<Device> Gpu;
  ShadowTable Shadow;
  FaultChannel Faults;
  CheckerTables Checkers;
  LaunchLog Launches;
  /// The result of attach(), by the kernel's host stub.
  std::unordered_map<const void *, std::optional<CheckedKernel>> Kernels;

private:
  /// Checks make frames larger, and a recursion gets only the stack limit.
  void makeRoomForRecursion();

  /// What follows the length in a variable, or nothing if there is none.
  std::string readText(void *Function, const std::string &Variable);
  uint64_t heapState() const {
    return ForModules.State + offsetof(abi::DeviceState, Heap);
  }

  /// Tracking starts at most once.
  bool IsHeapSettled = false;
  abi::Context ForModules = {};
  size_t RaisedStackLimit = 0;
};

using ContextMap = std::map<ContextId, Context>;

} // namespace cudasan

#endif
