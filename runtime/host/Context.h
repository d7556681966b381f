// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CONTEXT_H
#define CUDASAN_RUNTIME_HOST_CONTEXT_H

#include "Core/KernelDescription.h"
#include "Faults/CheckerTables.h"
#include "Faults/FaultChannel.h"
#include "Faults/FaultText.h"
#include "LaunchLog.h"
#include "Options.h"
#include "ShadowTable.h"
#include "StackLimit.h"
#include "report/Report.h"

namespace cudasan {

struct CheckedKernel : KernelDescription {
  void *Function;
  /// See abi::StackGrowthPrefix. It is 0 if the kernel cannot recurse.
  unsigned StackGrowth = 0;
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
  void prepareFor(const CheckedKernel &Kernel);
  /// Tells kernels that a biased pointer may equal any of \p Starts.
  void markAsBiased(const std::vector<uint64_t> &Starts);

  std::optional<uint64_t> readUnknownChecks();

  const ContextId Id;
  const std::shared_ptr<Device> Gpu;
  ShadowTable Shadow;
  FaultChannel Faults;
  CheckerTables Checkers;
  LaunchLog Launches;
  StackLimit Stacks;
  /// The result of attach(), by the kernel's host stub.
  std::unordered_map<const void *, std::optional<CheckedKernel>> Kernels;

private:
  unsigned stackGrowthOf(void *Function, const std::string &Name,
                         const abi::KernelInfo &Info);

  /// What follows the length in a variable, or nothing if there is none.
  std::string readText(void *Function, const std::string &Variable);
  uint64_t heapState() const {
    return ForModules.State + offsetof(abi::DeviceState, Heap);
  }

  /// Tracking starts at most once.
  bool IsHeapSettled = false;
  abi::Context ForModules = {};
};

using ContextMap = std::map<ContextId, Context>;

} // namespace cudasan

#endif
