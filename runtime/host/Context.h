// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CONTEXT_H
#define CUDASAN_RUNTIME_HOST_CONTEXT_H

#include "LaunchLog.h"
#include "Options.h"
#include "Report.h"
#include "ShadowTable.h"

namespace cudasan {

/// When the runtime looks for what kernels have recorded.
enum class Moment : uint8_t {
  Running,   ///< Kernels may be running.
  AfterWait, ///< The program has just waited for some.
  Ending,    ///< The context is about to end.
};

/// An access that a kernel makes through a pointer among its arguments, under
/// no condition but comparisons of indices and sizes.
struct ArgumentUse {
  unsigned Argument, Offset; ///< Of the pointer's bytes.
  Frame Where;
};

struct CheckedKernel : abi::KernelInfo {
  std::vector<ArgumentUse> Uses;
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

  /// The fault, the first time that there is one to take.
  const abi::FaultRecord *takeFault();
  std::optional<uint64_t> readUnknownChecks();

  const ContextId Id;
  const std::shared_ptr<Device> Gpu;
  ShadowTable Shadow;
  LaunchLog Launches;
  /// The result of attach(), by the kernel's host stub.
  std::unordered_map<const void *, std::optional<CheckedKernel>> Kernels;

private:
  /// Checks make frames larger, and a recursion gets only the stack limit.
  void makeRoomForRecursion();

  /// Whole pages of our own, which stay readable whatever the driver does.
  struct alignas(4096) MappedRecord : abi::FaultRecord {};

  std::unique_ptr<MappedRecord> Fault = std::make_unique<MappedRecord>();
  bool FaultTaken = false;
  abi::Context ForModules = {};
  size_t RaisedStackLimit = 0;
};

using ContextMap = std::map<ContextId, Context>;

} // namespace cudasan

#endif
