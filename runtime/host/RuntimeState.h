// What the parts of the runtime share, under its one lock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RUNTIMESTATE_H
#define CUDASAN_RUNTIME_HOST_RUNTIMESTATE_H

#include "Context.h"
#include "Heap.h"
#include "HostCall.h"
#include "Options.h"
#include "Reporter.h"

#include <atomic>

namespace cudasan {

class RuntimeState {
public:
  /// The lock, for an event that may be the first to need the platform.
  Lock lockWithPlatform() {
    // A library's constructors register its kernels under the loader's lock.
    Devices->load();
    return Lock(Mutex);
  }
  /// Opens the calling thread's context if it is new.
  virtual Context *currentContext() = 0;

  /// Unless an error of its kind has been reported with the same stack.
  void reportOnce(const Report &R);

  const RuntimeOptions Options;
  const std::unique_ptr<Platform> Devices;
  /// CUDA does not survive a fork, so the child leaves its parent's state
  /// alone.
  std::atomic<bool> IsForkedChild = false;
  /// Numbers launches, and the operations whose order is followed.
  std::atomic<uint64_t> LatestLaunch = 0;

  std::mutex Mutex;
  Reporter Output{Options};
  CallDepot Calls;
  ContextMap Contexts;
  Heap Memory{Contexts, Options};

protected:
  RuntimeState(RuntimeOptions Options, std::unique_ptr<Platform> Devices)
      : Options(std::move(Options)), Devices(std::move(Devices)) {}
  ~RuntimeState() = default;

private:
  std::set<std::string> ReportedSites;
};

} // namespace cudasan

#endif
