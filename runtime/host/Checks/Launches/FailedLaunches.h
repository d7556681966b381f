// Finds launches that failed without the program's learning of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_FAILEDLAUNCHES_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_FAILEDLAUNCHES_H

#include "host/Core/ProcessState.h"

namespace cudasan {

/// `kernel<<<grid, block>>>()` returns nothing, and leaves its error for
/// cudaGetLastError. Later calls succeed, cudaDeviceSynchronize among them. The
/// program may ask at any time, so the verdict has to wait for its end.
class FailedLaunches {
public:
  explicit FailedLaunches(ProcessState &Process) : Process(Process) {}

  struct Failure {
    const HostCall *Call;
    const std::string *Kernel;
    KernelLaunch Launch;
    std::string ErrorName;
    /// None if the kernel could not be loaded.
    std::optional<LaunchLimits> Limits;
    uint64_t Count = 0;
  };

  // These are about the calling thread, as CUDA's last error is.

  /// The error is being returned to the caller. Given none, it is one that the
  /// program is sure to meet again.
  void failed(std::optional<Failure> New);
  /// The caller has discarded it.
  void resultDropped();
  /// The program has been given an error when it asked for the last one.
  void errorRead();

  void report();

private:
  ProcessState &Process;
  std::map<uint64_t, Failure> Returned;
  /// By thread and call.
  std::map<std::pair<uint64_t, const HostCall *>, Failure> Unread;
};

/// Says which limit \p Launch breaks, or nothing if it keeps to them all.
std::string brokenLimit(const KernelLaunch &Launch, const LaunchLimits &Limits);

} // namespace cudasan

#endif
